from river_gkmodl._model.losses.targets cimport Numbers
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.tree.path cimport Path
from river_gkmodl.tree.residuals cimport ResidualQuantiles
from river_gkmodl.tree.structs cimport Forecast
from river_gkmodl.tree.core cimport TreeCore

cdef class RegressionTree(TreeCore):
    cdef Numbers numbers
    cdef readonly ResidualQuantiles residuals
    cdef Forecast forecast
    cdef Forecast first_forecast
    cdef public double last_row
    cdef public double last_target
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int after_replay(self, Path path, Row row, p_outcome outcome) except -1
    cdef int answer_row(self, Row row, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
