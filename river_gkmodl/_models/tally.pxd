cimport cython
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Tally:
    cdef readonly int n_counts
    cdef readonly double n_rows
    cdef readonly bint is_numeric
    cdef double squares
    cdef readonly double deviation
    cdef double noise
    cdef double prior_rows
    cdef double fitted_total
    cdef Doubles vectors
    cdef double* counts
    cdef double* fitted_counts
    cdef double* log_priors
    cdef int widen(self, int n_counts) except -1
    cdef void add(self, p_outcome outcome) noexcept
    cdef void update_prior(self, int label) noexcept
    cdef void derive(self) noexcept
    cpdef double mean(self) noexcept
    cpdef double precision(self) noexcept
    cdef void fade(self, double factor) noexcept
    cdef void mark_fitted(self) noexcept
    cpdef double total(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int commonest(self) noexcept
    cdef double rarity(self) noexcept
