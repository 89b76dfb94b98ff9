cimport cython
from river_gkmodl._support.buffers cimport Doubles

# In place of the feature of a voter that has several.
cdef enum:
    JOINT_FEATURES = -1
    RARE_FEATURES = -2

cdef struct Weight:
    double value  # the steady part plus the quick offset
    double steady
    double squared_gradients  # AdaGrad's fading sum for the quick steps
    double recent_steps  # the fading sum of those steps, for the hypergradient
    double steady_squared_gradients

# A source of evidence, where the hottest loops reach it without a reference count.
cdef struct Voter:
    Weight weight
    const double* if_missing  # the evidence of a row that lacks the feature, or NULL
    int n_scores
    int feature
    bint is_monotonic  # its weight never falls below 0

cdef struct Vote:
    Voter* voter
    const double* evidence

ctypedef Weight* p_weight
ctypedef Voter* p_voter
ctypedef Vote* p_vote

@cython.final
cdef class Ballot:
    cdef Doubles buffer
    cdef Vote* votes
    cdef int n_votes
    cdef int n_scores
    cdef double* scores
    cdef double* prediction
    cdef double* errors
    cdef double bias_unit  # these two come with the errors
    cdef double rate_factor
    cdef double* spare
    cdef double* free_cells
    cdef int open(self, int most_votes, int n_scores, Py_ssize_t n_free) except -1
    cdef void add_votes(self, double* scores, bint steady) noexcept

    cdef inline void cast(self, Voter* voter, const double* evidence) noexcept:
        self.votes[self.n_votes].voter = voter
        self.votes[self.n_votes].evidence = evidence
        self.n_votes += 1
