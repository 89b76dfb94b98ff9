cimport cython
from river_gkmodl._model.scoring.votes cimport Vote, Voter
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Scores:
    cdef Doubles buffer
    cdef Vote* votes
    cdef int n_votes
    cdef int n_scores
    cdef double* raw
    cdef double* prediction
    cdef double* errors
    cdef double* spare
    cdef double* free_cells
    cdef int open(self, int most_votes, int n_scores, Py_ssize_t n_free) except -1 nogil
    cdef int grow(self, Py_ssize_t size) except -1 with gil
    cdef void add_votes(self, double* scores, bint steady) noexcept nogil

    cdef inline void cast(self, Voter* voter, const double* evidence) noexcept nogil:
        self.votes[self.n_votes].voter = voter
        self.votes[self.n_votes].evidence = evidence
        self.n_votes += 1

@cython.final
cdef class Contributions:
    cdef int n_features
    cdef int n_scores
    cdef Doubles buffer
    cdef double* baseline
    cdef double* scratch
    cdef double* lines
    cdef void clear(self) noexcept
    cdef double* line(self, int feature) noexcept

cdef void reconcile(double* lines, int n_lines, int n_scores, double* totals) noexcept
