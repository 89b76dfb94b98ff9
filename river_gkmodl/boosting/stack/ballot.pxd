cimport cython
from river_gkmodl._util.buffers cimport Doubles

# The members of the stack. The first three serve rows at any horizon.
cdef enum:
    TREE  # without its fast offsets
    BOOSTER
    INTERCEPT  # for the losses that need one
    OFFSETS  # what the tree's fast offsets add
    LEVELS  # the weighted sum of the levels, whose own votes follow
    N_MEMBERS
    N_KEYS = 21
    N_LEVELS = 42  # a short and a long memory for each key
    N_VOTES = 47

@cython.final
cdef class Ballot:
    cdef Doubles buffer
    cdef int n_scores
    cdef int n_outputs
    cdef double* scores
    cdef double* prediction
    cdef double* votes

    cdef int open(self, int n_scores) except -1 nogil
    cdef int grow(self, int n_scores) except -1 with gil
    cdef const double* tally(self, const double* weights, int n_members) noexcept nogil

    cdef inline double* vote(self, int member) noexcept nogil:
        return self.votes + member * self.n_outputs
