cimport cython
from river_gkmodl._additive.features cimport Features
from river_gkmodl._additive.settings cimport Settings
from river_gkmodl._base.buffers cimport Doubles
from river_gkmodl._linear.joint cimport Joint
from river_gkmodl._losses.loss cimport Loss
from river_gkmodl._losses.statistics cimport Statistics
from river_gkmodl._rows.row cimport Row
from river_gkmodl._scoring.scores cimport Scores
from river_gkmodl._scoring.votes cimport Pace, p_weight
from river_gkmodl._summaries.cells cimport p_outcome

@cython.final
cdef class Model:
    cdef readonly Settings settings
    cdef readonly Features features
    cdef readonly Statistics statistics
    cdef Loss loss
    cdef readonly Optimiser optimiser
    cdef Py_ssize_t own_bytes
    cdef readonly Joint joint
    cpdef void measure(self) noexcept
    cdef bint has_joint_votes(self) noexcept
    cdef int count_point(self, Row row, p_outcome outcome) except -1
    cdef int refresh(self) except -1
    cdef int solve(self) except -1
    cdef int widen(self, int n_counts) except -1
    cdef int score(self, Row row, int n_scores, Scores scored) except -1
    cdef void add_baseline(self, double* scores, int n_scores, bint steady) noexcept
    cdef int open(self, Scores scored, Row row, int n_scores, bint copies) except -1
    cdef int score_left_out(self, Row row, p_outcome outcome, double time, int n_scores, Scores scored) except -1
    cdef double steady_loss(self, Scores scored, p_outcome outcome) noexcept
    cdef void sum_votes(self, Scores scored, double* scores, bint steady) noexcept
    cdef void train_quick(self, Scores scored, p_outcome outcome, bint leaks) noexcept
    cdef void train_steady(self, Scores scored, p_outcome outcome, double w) noexcept
    cpdef void settle(self, bint keeps_offsets) noexcept
    cdef bint count(self, Row row, p_outcome outcome, double now) except -1
    cpdef double vote_scale(self) noexcept
    cpdef Py_ssize_t nbytes(self) noexcept
    cdef Pace find_gradient(self, Scores scored, p_outcome outcome) noexcept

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
    cdef void step_quick(self, Scores scored, Pace pace, double* absences, double w, double leak_share) noexcept
    cdef void step_steady(self, Scores scored, Pace pace, double* absences, double* steady_absences, double w) noexcept
    cdef void settle_biases(self, bint keeps_offsets) noexcept
    cdef void adapt_rate(self, double hypergradient, double w) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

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
    cdef void find_baseline(self, Model model, double* baseline) noexcept
    cdef void credit(self, Model model, Row row, Scores scored, double share) noexcept

cdef void reconcile(double* lines, int n_lines, int n_scores, double* totals) noexcept
