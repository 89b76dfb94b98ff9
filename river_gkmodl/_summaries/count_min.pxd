cimport cython
from river_gkmodl._support.buffers cimport Doubles
from river_gkmodl._summaries.summary cimport p_outcome

@cython.final
cdef class CountMin:
    cdef int n_buckets
    cdef int depth
    cdef int n_counts
    cdef double row_weight
    cdef Doubles cells
    cdef Doubles totals
    cdef double* cell(self, double key, int level) noexcept
    cdef double add(self, double key, p_outcome outcome) noexcept
    cdef double estimate(self, double key, int label) noexcept
    cdef CountMin widened(self, int n_counts)
    cdef int merge(self, CountMin other, list classes) except -1
    cdef void fade(self, double factor) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

cdef unsigned long long scramble(unsigned long long key, int level) noexcept
