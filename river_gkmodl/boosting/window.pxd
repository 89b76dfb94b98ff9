cimport cython
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.forks cimport p_codes, p_const_codes


@cython.final
cdef class BinnedWindow:
    cdef readonly int n_rows
    cdef int capacity
    cdef readonly int n_columns
    cdef readonly int n_outputs
    cdef public double total_weight
    cdef public double total_square
    cdef list arrays
    cdef p_codes codes
    cdef double* targets
    cdef float* weights
    cdef float* scores

    cdef int add(self, p_const_codes codes, const double* scores, double unit, p_outcome outcome, int most_rows) except -1
    cdef void scale_weights(self, double factor) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

    cdef inline p_codes row(self, Py_ssize_t i) noexcept:
        return self.codes + i * self.n_columns
