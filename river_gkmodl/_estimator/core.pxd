from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._estimator.history cimport History
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.losses.class_weights cimport ImpliedWeights
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.losses.targets cimport Target
from river_gkmodl._model.losses.weighing cimport Weighing
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl._util.lock cimport Lock

cdef class Core:
    cdef readonly Schema schema
    cdef readonly Target target
    cdef readonly Model model
    cdef readonly History history
    cdef public double rows_seen
    cdef readonly Weighing weighing
    cdef readonly ImpliedWeights implied
    cdef public int n_name_checks  # of the features, and then of the labels
    cdef double max_bytes
    cdef public bint over_budget
    cdef Lock lock
    cdef double feature_bytes
    cdef public double next_turn
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef bint is_crowded
    cdef set usual_keys
    cdef Row read(self, x, bint learning)
    cdef int forget_if_crowded(self) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef const double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef int learn_weighted(self, Row row, p_outcome given, double w) except -1
    cdef int weigh(self, Row row, Outcome* outcome, double w) except -1
    cpdef int change_unit(self, double unit) except -1
    cdef int learn_batch(self, Batch batch, list ys, const double* weights) except -1
    cdef int learn_rows(self, Batch batch, list ys, const double* weights, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int pause(self, Batch batch, Py_ssize_t n_learned) except -1
    cdef Statistics statistics(self)
    cdef int open_request(self, Py_ssize_t n_served) except -1
    cdef Py_ssize_t explain_ahead(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int look_ahead(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int finish_credits(self, Row row, Contributions credits) except -1
    cdef dict to_dict(self, Row row)
    cdef const double* score_row(self, Row row) except NULL nogil
    cdef const double* finish(self, const double* prediction) except NULL
    cdef double usable(self) noexcept
    cdef int keep_cap(self, bint refreshed) except -1
    cdef bint cannot_shrink(self) noexcept
    cdef bint is_wide(self, double usable) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
    cdef int answer_row(self, Row row, const double* levels, int n_levels, double* answers) except -1 nogil
