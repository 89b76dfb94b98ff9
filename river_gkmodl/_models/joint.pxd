cimport cython
from river_gkmodl._models.ballot cimport Ballot, Voter
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._summaries.moments cimport Moments
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._support.buffers cimport Doubles, Ints

@cython.no_gc
cdef class Joint:
    cdef readonly int size
    cdef readonly Moments moments
    cdef Voter[2] voters
    cdef int n_voters
    cdef Ints idle
    cdef double find_evidence(self, double* squares) except -1
    cdef void mute(self, double* covariance, int stride) noexcept
    cdef Doubles solution
    cdef double age
    cdef double solved_at
    cdef int add(self, const double* point, p_outcome outcome) except -1
    cdef int solve(self, Tally tally) except -1
    cdef Py_ssize_t solution_size(self) noexcept
    cdef Py_ssize_t scratch_size(self) noexcept
    cdef void vote(self, const double* point, p_outcome left_out, Ballot ballot) noexcept
    cdef int n_directions(self) noexcept
    cdef int aim(self, int direction, double* coefficients) except -1
    cdef void split_vote(self, int voter, const double* point, double* terms, double* scratch) noexcept
    cdef void catch_up(self, double age) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

cdef void regularise(double* scatter, int size, int stride, double weight) noexcept
cdef double precision_of(const double* whitening, int size, int k) noexcept
