cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class Covers:
    cdef Py_ssize_t n_records
    cdef int n_classes
    cdef readonly list labels
    cdef readonly object everything
    cdef readonly double total
    cdef readonly dict by_item
    cdef list records
    cdef Ints classes
    cdef Doubles weights
    cdef Doubles class_totals
    cdef Doubles tally(self, object cover)
    cpdef object of(self, object pattern)
