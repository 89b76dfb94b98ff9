from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.booster cimport Booster
from river_gkmodl.boosting.scorer cimport Scorer
from river_gkmodl.boosting.stack.levels cimport Levels
from river_gkmodl.boosting.stack.probes cimport Probes
from river_gkmodl.boosting.stack.stack cimport Stack
from river_gkmodl.tree.serving cimport ServingCore


cdef class BoostingCore(ServingCore):
    cdef readonly Booster booster
    cdef readonly Levels levels
    cdef readonly Stack stack
    cdef readonly Scorer scorer
    cdef Probes probes
    cdef readonly object settings
    cdef readonly object seed
    cdef object loss

    cdef Statistics statistics(self)
    cdef int open_request(self, Py_ssize_t n_served) except -1
    cdef Py_ssize_t explain_ahead(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int look_ahead(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef const double* score_row(self, Row row) except NULL nogil
    cdef int n_logged_scores(self) noexcept nogil
    cdef void log_scores(self, float* cells) noexcept nogil
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int begin_row(self) except -1
    cdef const double* judge_answer(self, Row row, p_outcome outcome) except? NULL
    cdef int examine(self, Row row, p_outcome outcome, double clock, const double* served, bint is_in_order) except -1
    cdef void tell_error_law(self) noexcept
    cdef bint is_rare(self, p_outcome outcome) noexcept
    cdef int follow_levels(self, Row row, p_outcome outcome) except -1
    cdef int tend(self, double n_ahead, bint is_in_frame) except -1
    cpdef int test_stack(self) except -1
    cdef int leave_room(self) except -1
    cdef int set_budget(self) except -1
    cdef Py_ssize_t bytes_beside_tree(self) except -1
    cdef Py_ssize_t spare_bytes(self) except -1
