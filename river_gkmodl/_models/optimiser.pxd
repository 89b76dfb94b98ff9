cimport cython
from river_gkmodl._models.ballot cimport Ballot, p_voter, p_weight
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._support.archive cimport Archive
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Optimiser:
    cdef Settings settings
    cdef int n_scores
    cdef Doubles buffer
    cdef p_weight biases
    cdef readonly double rate_scale
    cdef double squared_hypergradients
    cdef int reserve(self, int n_scores) except -1
    cdef void widen(self, int n_scores) noexcept
    cdef void step_quick(self, Ballot ballot, double* absences, double w, double leak_share) noexcept
    cdef void step_steady(self, Ballot ballot, double* absences, double* steady_absences, double w) noexcept
    cdef void settle_biases(self, bint keeps_offsets) noexcept
    cdef void adapt_rate(self, double hypergradient, double w) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

cdef void start_weight(p_weight weight, double value) noexcept
cdef void settle_weight(p_weight weight, bint keeps_offset) noexcept
cdef void merge_weight(p_weight weight, p_weight other, double share) noexcept
cdef int dump_weight(Archive archive, p_weight weight) except -1
cdef int load_weight(Archive archive, p_weight weight) except -1

cdef inline void add_absence(double* absences, p_voter voter, double weight) noexcept:
    cdef int j
    if voter.if_missing != NULL:
        for j in range(voter.n_scores):
            absences[j] += weight * voter.if_missing[j]
