cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.bank cimport Bank
from river_gkmodl._models.link cimport Link
from river_gkmodl._models.optimiser cimport Optimiser
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._models.joint cimport Joint

@cython.final
cdef class Model:
    cdef readonly Settings settings
    cdef readonly Bank bank
    cdef readonly Tally tally
    cdef Link link
    cdef readonly Optimiser optimiser
    cdef Py_ssize_t own_bytes
    cdef readonly Joint joint
    cpdef void measure(self) noexcept
    cdef bint has_joint_votes(self) noexcept
    cdef int count_point(self, Row row, p_outcome outcome) except -1
    cdef int refresh(self) except -1
    cdef int solve(self) except -1
    cdef int widen(self, int n_counts) except -1
    cdef int score(self, Row row, int n_scores, Ballot ballot) except -1
    cdef void add_baseline(self, double* scores, int n_scores, bint steady) noexcept
    cdef int open(self, Ballot ballot, Row row, int n_scores, bint copies) except -1
    cdef int recall(self, Row row, p_outcome outcome, double time, int n_scores, Ballot ballot) except -1
    cdef double steady_miss(self, Ballot ballot, p_outcome outcome) noexcept
    cdef void sum_votes(self, Ballot ballot, double* scores, bint steady) noexcept
    cdef void train_quick(self, Ballot ballot, p_outcome outcome, bint leaks) noexcept
    cdef void train_steady(self, Ballot ballot, p_outcome outcome, double w) noexcept
    cpdef void settle(self, bint keeps_offsets) noexcept
    cdef bint count(self, Row row, p_outcome outcome, double now) except -1
    cpdef double vote_scale(self) noexcept
    cpdef Py_ssize_t nbytes(self) noexcept
