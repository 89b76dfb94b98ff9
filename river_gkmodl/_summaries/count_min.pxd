cimport cython
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class CountMin:
    cdef int n_buckets
    cdef int depth
    cdef int width
    cdef double row_weight
    cdef Doubles cells
    cdef Doubles totals
    cdef double* cell(self, double key, int level) noexcept
    cdef double add(self, double key, int label, double w) noexcept
    cdef double estimate(self, double key, int label) noexcept
    cdef int widen(self, int width) except -1
    cdef int merge(self, CountMin other, list classes) except -1
    cdef void fade(self, double factor) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
