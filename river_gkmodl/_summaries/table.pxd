cimport cython
from river_gkmodl._support.buffers cimport Doubles, Ints

@cython.final
cdef class Table:
    cdef int n_bins
    cdef int n_counts
    cdef int n_classes
    cdef Doubles counts
    cdef Doubles points
    cdef Doubles pooled
    cdef Ints parts
    cdef int n_parts
    cdef Doubles running
    cdef double* row(self, int i) noexcept
    cdef int accumulate(self) except -1
    cdef double* before(self, int i) noexcept
    cdef double weight_between(self, int start, int end) noexcept
    cdef int reorder(self, Ints order) except -1
    cdef Table by_part(self)

cdef Table new_table(int n_bins, int n_counts)
