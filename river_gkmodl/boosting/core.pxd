from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl.boosting.booster cimport Booster
from river_gkmodl.boosting.panel cimport Panel
from river_gkmodl.boosting.stack.answers cimport Answers
from river_gkmodl.boosting.stack.ballot cimport Ballot
from river_gkmodl.boosting.stack.levels cimport Levels
from river_gkmodl.boosting.stack.probes cimport Probes
from river_gkmodl.boosting.stack.stack cimport Stack
from river_gkmodl.tree.core cimport TreeCore


cdef class BoostingCore(Core):
    cdef readonly TreeCore member
    cdef readonly Booster booster
    cdef readonly Levels levels
    cdef readonly Stack stack
    cdef readonly Panel panel
    cdef readonly Answers answers
    cdef Probes probes
    cdef Ballot answered
    cdef readonly object settings
    cdef readonly object seed
    cdef object loss

    cdef Statistics statistics(self)
    cdef int open_request(self, Py_ssize_t n_rows) except -1
    cdef int look_ahead(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef const double* score_row(self, Row row) except NULL nogil
    cdef const double* predict_row(self, Row row) except NULL
    cdef int answer_row(self, Row row, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef void tell_error_law(self) noexcept
    cdef int begin_row(self) except -1
    cdef int examine(self, Row row, p_outcome outcome, double clock, bint is_in_order) except -1
    cdef bint is_rare(self, p_outcome outcome) noexcept
    cdef int judge_answer(self, Row row, p_outcome outcome) except -1
    cdef int follow_levels(self, Row row, p_outcome outcome) except -1
    cdef int tend(self, double n_ahead, bint is_in_frame) except -1
    cpdef int test_stack(self) except -1
    cdef bint cannot_shrink(self) noexcept
    cdef bint is_wide(self, double usable) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
    cdef Py_ssize_t own_bytes(self) except -1
    cdef Py_ssize_t nbytes(self) except -1
