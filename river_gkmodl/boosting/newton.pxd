cimport cython
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.ballot cimport Ballot


@cython.final
cdef class OnlineNewton:
    cdef double[5] weights
    cdef double[5] gradient
    cdef double[25] hessian
    cdef int first
    cdef int end

    cdef void count(self, Ballot ballot, Loss loss, Statistics statistics, p_outcome outcome, double decay) noexcept
    cdef void move(self, double longest) noexcept
    cdef int solve(self, const bint* is_free, double* steps) noexcept
