cimport cython

from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.combiner cimport Combiner
from river_gkmodl.boosting.objective cimport Objective
from river_gkmodl.boosting.stack.members cimport N_MEMBERS


cdef enum:
    N_SLOPES = 9


@cython.final
cdef class Stack:
    cdef readonly Combiner fresh
    cdef readonly Combiner served
    cdef double[N_MEMBERS] lasting
    cdef double[N_SLOPES] slopes
    cdef public int n_slopes
    cdef public double trust
    cdef public double confidence
    cdef public double last_lesson
    cdef public bint is_frozen
    cdef readonly bint follows
    cdef readonly bint has_tree

    cdef int learn_fresh(self, const double* scores, Objective objective, p_outcome outcome) except -1
    cdef int solve_fresh(self, Objective objective) except -1
    cpdef void find_lasting(self) noexcept
    cdef int learn_served(self, const float* scores, double lesson, Objective objective, p_outcome outcome, double horizon) except -1
    cdef int solve_served(self, Objective objective, double horizon) except -1
    cdef void stop_following(self) noexcept

    # Whether it keeps up what only follows the latest rows.
    cdef inline bint is_live(self) noexcept nogil:
        return self.follows and not self.is_frozen

    cdef inline const double* weights(self) noexcept nogil:
        if self.is_live() and self.served.n_rows > 0:
            return self.served.weights
        return self.lasting
