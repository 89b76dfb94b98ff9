cimport cython
from river_gkmodl._base.buffers cimport Doubles
from river_gkmodl._saving.archive cimport Archive
from river_gkmodl._scoring.votes cimport Vote, Voter, p_weight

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
    cdef int open(self, int most_votes, int n_scores, Py_ssize_t n_free) except -1
    cdef void add_votes(self, double* scores, bint steady) noexcept

    cdef inline void cast(self, Voter* voter, const double* evidence) noexcept:
        self.votes[self.n_votes].voter = voter
        self.votes[self.n_votes].evidence = evidence
        self.n_votes += 1

cdef void start_weight(p_weight weight, double value) noexcept
cdef void settle_weight(p_weight weight, bint keeps_offset) noexcept
cdef void merge_weight(p_weight weight, p_weight other, double share) noexcept
cdef int dump_weight(Archive archive, p_weight weight) except -1
cdef int load_weight(Archive archive, p_weight weight) except -1
