cimport cython
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.newton cimport OnlineNewton
from river_gkmodl.boosting.objective cimport Objective
from river_gkmodl.boosting.stack.ballot cimport Ballot

cdef enum:
    TREE_ALONE
    LASTING
    PATIENT
    HASTY
    N_EXPERTS

cdef enum:
    N_SLOPES = 9

@cython.final
cdef class Stack:
    cdef readonly OnlineNewton steady
    cdef readonly OnlineNewton patient
    cdef readonly OnlineNewton hasty
    cdef readonly OnlineNewton levels
    cdef double[5] lasting
    cdef double[5] tree_alone
    cdef double[5] live
    cdef double[4] shares
    cdef double[4] leads
    cdef public double trust
    cdef public double confidence
    cdef double[N_SLOPES] slopes
    cdef public int n_slopes
    cdef public double n_rows
    cdef public double n_judged
    cdef public double n_open
    cdef public double n_open_levels
    cdef public bint is_settled
    cdef readonly bint has_tree

    cdef const double* served(self, bint is_live) noexcept nogil
    cdef const double* weights_of(self, int expert) noexcept
    cdef void learn_steadily(self, Ballot ballot, Objective objective, p_outcome outcome, double w) noexcept
    cdef void move_steadily(self) noexcept
    cpdef void find_lasting(self) noexcept
    cdef void learn_answer(self, Ballot ballot, Objective objective, Statistics statistics, p_outcome outcome, double horizon) noexcept
    cdef void close_round(self) noexcept
