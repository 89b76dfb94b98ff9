cimport cython
from river_gkmodl._model.linear.moments cimport Moments
from river_gkmodl._model.scoring.scores cimport Scores
from river_gkmodl._model.scoring.votes cimport Voter
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.no_gc
cdef class Joint:
    cdef readonly int size
    cdef readonly Moments moments
    cdef Voter[2] voters
    cdef int n_voters
    cdef Ints idle
    cdef Doubles centre
    cdef double find_evidence(self, double* squares) except -1
    cdef void mute(self, double* covariance, int stride) noexcept
    cdef Doubles solution
    cdef public double age
    cdef public double solved_at
    cdef int add(self, const double* point, p_outcome outcome) except -1
    cdef int solve(self) except -1
    cdef Py_ssize_t solution_size(self) noexcept
    cdef Py_ssize_t scratch_size(self) noexcept nogil
    cdef void vote(self, const double* point, p_outcome left_out, Scores scored) noexcept nogil
    cdef void split_vote(self, int voter, const double* point, double* terms, double* scratch) noexcept
    cdef double reach(self) noexcept nogil
    cdef void catch_up(self, double age) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int most_apart
    cdef int forget_rows(self) except -1
    cdef int refit(self, double now) except -1
    cdef void settle(self, bint keeps_offsets) noexcept

cdef void regularise(double* scatter, int size, int stride, double weight) noexcept
cdef double precision_of(const double* whitening, int size, int k) noexcept

cdef class Discriminant(Joint):
    cdef int add(self, const double* point, p_outcome outcome) except -1
    cdef int solve(self) except -1
    cdef Py_ssize_t solution_size(self) noexcept
    cdef Py_ssize_t scratch_size(self) noexcept nogil
    cdef void vote(self, const double* point, p_outcome left_out, Scores scored) noexcept nogil
    cdef void split_vote(self, int voter, const double* point, double* terms, double* scratch) noexcept
    cdef double reach(self) noexcept nogil
    cdef void find_class_mean(self, int label, const double* overall, double* mean) noexcept
    cdef void set_slot(self, int slot, double* covariance, const double* mean) noexcept
    cdef void find_linear(self, const double* point, double* scores) noexcept nogil
    cdef void find_whitened(self, const double* point, double* whitened) noexcept nogil
    cdef double find_evidence(self, double* squares) except -1
    cdef void find_pooled(self, double* pooled) noexcept
    cdef void mute_mean(self, double* mean) noexcept

    cdef inline int n_slots(self) noexcept nogil:
        return min(self.voters[0].n_scores, self.most_apart + 1) * (self.n_voters - 1)

    # The arrays of `solution`, in order. The first three are by class, and the others by slot.

    cdef inline double* weights(self) noexcept nogil:
        return self.solution.data

    cdef inline double* intercepts(self) noexcept nogil:
        return self.weights() + self.voters[0].n_scores

    cdef inline double* slopes(self) noexcept nogil:
        return self.intercepts() + self.voters[0].n_scores

    cdef inline double* log_determinants(self) noexcept nogil:
        return self.slopes() + self.size * self.voters[0].n_scores

    cdef inline double* offsets(self) noexcept nogil:
        return self.log_determinants() + self.n_slots()

    cdef inline double* whitenings(self) noexcept nogil:
        return self.offsets() + self.size * self.n_slots()

cdef void bound(double* evidence, int n_scores) noexcept nogil

cdef class Ridge(Joint):
    cdef int add(self, const double* point, p_outcome outcome) except -1
    cdef int solve(self) except -1
    cdef Py_ssize_t solution_size(self) noexcept
    cdef Py_ssize_t scratch_size(self) noexcept nogil
    cdef void vote(self, const double* point, p_outcome left_out, Scores scored) noexcept nogil
    cdef void split_vote(self, int voter, const double* point, double* terms, double* scratch) noexcept
    cdef double reach(self) noexcept nogil
    cdef double find_evidence(self, double* squares) except -1
    cdef int find_covariances(self, double* matrix, double* products) except -1
    cdef bint is_on_log_scale
    cdef double unit_of(self, double mean) noexcept nogil
