from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.joint cimport Joint
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._summaries.summary cimport p_outcome

cdef class Ridge(Joint):
    cdef int add(self, const double* point, p_outcome outcome) except -1
    cdef int solve(self, Tally tally) except -1
    cdef Py_ssize_t solution_size(self) noexcept
    cdef Py_ssize_t scratch_size(self) noexcept
    cdef void vote(self, const double* point, p_outcome left_out, Ballot ballot) noexcept
    cdef void split_vote(self, int voter, const double* point, double* terms, double* scratch) noexcept
    cdef int n_directions(self) noexcept
    cdef int aim(self, int direction, double* coefficients) except -1
    cdef double find_evidence(self, double* squares) except -1
    cdef int find_covariances(self, double* matrix, double* products) except -1
