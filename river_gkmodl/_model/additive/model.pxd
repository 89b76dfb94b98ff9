cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.features cimport Features
from river_gkmodl._model.additive.optimiser cimport Optimiser
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._model.linear.joint cimport Joint
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl._model.scoring.terms cimport Terms
from river_gkmodl._model.scoring.votes cimport p_draw
from river_gkmodl._model.window.order cimport LabelOrder
from river_gkmodl._model.window.reservoir cimport Reservoir
from river_gkmodl._modl.summaries.cells cimport Pace, p_outcome

@cython.final
cdef class Model:
    cdef readonly Terms terms
    cdef readonly Statistics statistics
    cdef readonly Optimiser optimiser
    cdef readonly Joint joint
    cdef readonly Features features
    cdef readonly Loss loss
    cdef readonly Settings settings
    cdef public double born_at
    cdef public double now
    cdef public double faded_at
    cdef public double age
    cdef public double pending_rows
    cdef public double pending_entries
    cdef readonly long long n_refreshes
    cdef int summarise(self) except -1
    cdef int widen(self, int n_counts) except -1
    cdef int score(self, Row row, int n_scores, Scores scored) except -1 nogil
    cdef void fetch(self) noexcept nogil
    cdef int replay(self, Row row, p_draw draw, int n_scores, Scores scored) except -1
    cdef int open(self, Scores scored, Row row, int n_scores, bint copies) except -1 nogil
    cdef bint has_weak_votes(self) noexcept nogil
    cdef bint has_joint_votes(self) noexcept nogil
    cdef bint finds_sorting(self, LabelOrder order, Scores scored, p_outcome outcome) except -1
    cdef const double* steadily(self, Scores scored) noexcept nogil
    cdef void sum_votes(self, Scores scored, double* scores, bint steady) noexcept nogil
    cdef void add_baseline(self, double* scores, int n_scores, bint steady) noexcept nogil
    cdef double scale_of_votes(self) noexcept nogil
    cdef void find_baseline(self, double* baseline, int n_scores) noexcept
    cdef void credit(self, Row row, Scores scored, double share, Contributions credits) noexcept
    cdef Pace find_gradient(self, Scores scored, p_outcome outcome) noexcept
    cdef void train_fast(self, Scores scored, p_outcome outcome, bint leaks) noexcept
    cpdef void settle(self, bint keeps_offsets) noexcept
    cdef bint fades_at(self, double now) noexcept
    cdef double faded_weight(self, double w, double time) noexcept
    cdef void note(self, p_outcome outcome, int n_entries, double now) noexcept
    cdef void note_kept(self, p_outcome outcome, double time) noexcept
    cdef bint count(self, Row row, p_outcome outcome, double now) except -1
    cdef int count_point(self, Row row, p_outcome outcome) except -1
    cdef bint is_due(self, int label) noexcept
    cdef void start_refresh(self) noexcept
    cdef bint refresh_some(self, Terms above) except -1
    cdef int solve(self) except -1
    cpdef Py_ssize_t nbytes(self) noexcept

@cython.final
cdef class Trainer:
    cdef readonly LabelOrder order
    cdef readonly Reservoir reservoir
    cdef readonly Reservoir history
    cdef int train(self, Model model, Scores scored, Row row, p_outcome outcome, double now, Row scratch, bint is_late) except -1
    cdef int keep(self, Statistics statistics, Row row, p_outcome outcome, double error, double now) except -1
    cdef int replay(self, Model model, Scores scored, Row scratch) except -1
    cdef Py_ssize_t nbytes(self) noexcept
