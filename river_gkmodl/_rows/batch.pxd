cimport cython
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._support.buffers cimport Doubles, Ints

@cython.final
cdef class Batch:
    cdef Schema schema
    cdef Py_ssize_t n_rows
    cdef int n_columns
    cdef readonly list names
    cdef readonly list originals
    cdef Ints features
    cdef Ints kinds
    cdef Ints has_holes
    cdef Doubles values
    cdef readonly list newcomers
    cdef int convert(self, int c, object column) except -1
    cdef Row read(self, Py_ssize_t i, bint learning)
