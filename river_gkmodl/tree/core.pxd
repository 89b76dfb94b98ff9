from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.tree.structs cimport Forecast
from river_gkmodl.tree.tree cimport Tree

cdef class TreeCore(Core):
    cdef Doubles scratch
    cdef readonly Tree tree
    cdef Forecast forecast
    cdef double window_share
    cdef double reserved
    cdef int answer_row(self, Row row, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef int answer_quantiles(self, Row row, double prediction, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef int find_quantiles(self, Row row, double prediction, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef int learn_error(self, Row row, p_outcome outcome, double prediction) except -1
    cdef Py_ssize_t bytes_beside_tree(self) except -1
    cdef bint grow_on(self, Row row, p_outcome outcome) except -1
    cdef int follow_repeat(self, Row row, p_outcome outcome) except -1
    cdef int set_budget(self) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef const double* score_row(self, Row row) except NULL nogil
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef bint cannot_shrink(self) noexcept
    cdef bint is_wide(self, double usable) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
