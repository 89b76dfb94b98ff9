cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints


@cython.final
cdef class Transactions:
    cdef readonly list values
    cdef readonly object supports
    cdef readonly object weights
    cdef Doubles record_weights
    cdef Ints starts
    cdef Ints cells
    cdef Ints holder_starts
    cdef Ints holders

    cdef int list_holders(self, int n_records) except -1
