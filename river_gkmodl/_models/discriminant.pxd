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
    cdef void find_class_mean(self, int label, const double* overall, double* mean) noexcept
    cdef void set_slot(self, int slot, double* covariance, const double* mean) noexcept
    cdef void find_linear(self, const double* point, double* scores) noexcept
    cdef void find_whitened(self, const double* point, double* whitened) noexcept
    cdef double find_evidence(self, double* squares) except -1
    cdef void find_pooled(self, double* pooled) noexcept
    cdef void mute_mean(self, double* mean) noexcept

    cdef inline int n_slots(self) noexcept:
        return min(self.voters[0].n_scores, self.moments.most_apart + 1) * (self.n_voters - 1)

    # The arrays of `solution`, in order. The first three are by class, and the others by slot.

    cdef inline double* weights(self) noexcept:
        return self.solution.data

    cdef inline double* intercepts(self) noexcept:
        return self.weights() + self.voters[0].n_scores

    cdef inline double* slopes(self) noexcept:
        return self.intercepts() + self.voters[0].n_scores

    cdef inline double* log_determinants(self) noexcept:
        return self.slopes() + self.size * self.voters[0].n_scores

    cdef inline double* offsets(self) noexcept:
        return self.log_determinants() + self.n_slots()

    cdef inline double* whitenings(self) noexcept:
        return self.offsets() + self.size * self.n_slots()

cdef void bound(double* evidence, int n_scores) noexcept
