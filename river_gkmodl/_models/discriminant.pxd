from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.joint cimport Joint
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._summaries.summary cimport p_outcome

cdef class Discriminant(Joint):
    cdef int add(self, const double* point, p_outcome outcome) except -1
    cdef int solve(self, Tally tally) except -1
    cdef Py_ssize_t solution_size(self) noexcept
    cdef Py_ssize_t scratch_size(self) noexcept
    cdef void vote(self, const double* point, p_outcome left_out, Ballot ballot) noexcept
    cdef int n_directions(self) noexcept
    cdef int aim(self, int direction, double* coefficients) except -1
    cdef void split_vote(self, int voter, const double* point, double* terms, double* scratch) noexcept
    cdef int n_slots(self) noexcept
    cdef double* weights(self) noexcept
    cdef double* intercepts(self) noexcept
    cdef double* slopes(self) noexcept
    cdef double* log_determinants(self) noexcept
    cdef double* offsets(self) noexcept
    cdef double* whitenings(self) noexcept
    cdef void find_class_mean(self, int label, const double* overall, double* mean) noexcept
    cdef void set_slot(self, int slot, double* covariance, const double* mean) noexcept
    cdef void find_linear(self, const double* point, double* scores) noexcept
    cdef void find_whitened(self, const double* point, double* whitened) noexcept
    cdef double find_evidence(self, double* squares) except -1
    cdef void find_pooled(self, double* pooled) noexcept
    cdef void mute_mean(self, double* mean) noexcept

cdef void bound(double* evidence, int n_scores) noexcept
