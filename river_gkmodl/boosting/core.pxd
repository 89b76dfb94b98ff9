from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.ballot cimport Ballot
from river_gkmodl.boosting.booster cimport Booster
from river_gkmodl.boosting.continuity cimport Continuity
from river_gkmodl.boosting.forks cimport MOST_COLUMNS
from river_gkmodl.boosting.stack cimport Stack
from river_gkmodl.tree.core cimport TreeCore


cdef class BoostingCore(TreeCore):
    cdef readonly Booster booster
    cdef readonly Stack stack
    cdef readonly Continuity continuity
    cdef Ballot ballot
    cdef double[5] weights
    cdef object seed
    cdef long long scored_serial
    cdef unsigned char[MOST_COLUMNS] codes

    cdef const double* score_row(self, Row row) except NULL nogil
    cdef int fill_ballot(self, Row row) except -1 nogil
    cdef int follow_order(self) except -1
    cdef double haste(self, p_outcome outcome) noexcept
    cdef void enter_tree(self, const double* prediction, double* vote) noexcept nogil
    cdef int credit_row(self, Row row, Contributions credits) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int set_budget(self) except -1
    cdef Py_ssize_t nbytes(self) except -1
