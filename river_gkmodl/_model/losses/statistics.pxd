cimport cython
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles

@cython.no_gc
cdef class Statistics:
    cdef readonly int n_counts
    cdef readonly bint is_regression
    cdef public double n_rows
    cdef double* counts
    cdef double* fitted_counts
    cdef double* log_priors
    cdef Doubles vectors
    cdef int widen(self, int n_counts) except -1
    cdef void derive(self) noexcept
    cdef void add(self, p_outcome outcome) noexcept
    cdef void fade(self, double factor) noexcept
    cdef void mark_fitted(self) noexcept
    cdef double total(self) noexcept nogil
    cdef double mean(self) noexcept nogil
    cdef int commonest(self) noexcept
    cdef double rarity(self) noexcept
    cdef double step_weight(self, p_outcome outcome) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

@cython.no_gc
cdef class ClassStatistics(Statistics):
    cdef public double prior_rows
    cdef double fitted_total
    cdef void derive(self) noexcept
    cdef void add(self, p_outcome outcome) noexcept
    cdef int commonest(self) noexcept
    cdef double rarity(self) noexcept

@cython.no_gc
cdef class NumberStatistics(Statistics):
    cdef public double squares
    cdef public double deviation
    cdef public double noise
    cdef void add(self, p_outcome outcome) noexcept
    cdef double mean(self) noexcept nogil
    cdef double variance(self) noexcept
    cdef void fade(self, double factor) noexcept
    cdef void mark_fitted(self) noexcept
    cdef void note_square(self, double square, double share) noexcept
    cdef public double trimmed

cdef inline double noise_of(Statistics statistics) noexcept nogil:
    return (<NumberStatistics> statistics).noise

cdef inline double deviation_of(Statistics statistics) noexcept nogil:
    return (<NumberStatistics> statistics).deviation
