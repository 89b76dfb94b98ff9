cimport cython
from river_gkmodl._additive.model cimport Model
from river_gkmodl._losses.targets cimport Numbers
from river_gkmodl._rows.row cimport Row
from river_gkmodl._scoring.scores cimport Contributions, Scores
from river_gkmodl._summaries.cells cimport p_outcome
from river_gkmodl._summaries.quantiles cimport Quantiles
from river_gkmodl._tree.path cimport Path
from river_gkmodl._tree.structs cimport ErrorScale
from river_gkmodl._tree.tree cimport TreeCore

cdef class RegressionTree(TreeCore):
    cdef Numbers numbers
    cdef readonly ResidualQuantiles spread
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int find_quantiles(self, Row row, const double* levels, int n_levels, double* result) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef int give_way(self, bint is_full) except -1

@cython.final
cdef class ResidualQuantiles:
    cdef readonly Model model
    cdef Scores scored
    cdef list summaries
    cdef bint fades
    cdef ErrorScale assess(self, Path path, Row row, double prediction) except *
    cdef double quantile(self, ErrorScale setting, double level) noexcept
    cdef int learn(self, Path path, Row row, Row spare, double prediction, double value, double w, double now, bint is_quick) except -1
    cdef int count(self, Quantiles summary, double error, double w) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef Row first_features(Row row, Row spare)
