from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._targets.numbers cimport Numbers
from river_gkmodl._tree.spread cimport Spread
from river_gkmodl._tree.tree cimport TreeCore
from river_gkmodl._models.ledger cimport Ledger

cdef class NumericTree(TreeCore):
    cdef Numbers numbers
    cdef Spread spread
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int find_quantiles(self, Row row, const double* levels, int n_levels, double* result) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef int explain_row(self, Row row, Ledger ledger) except -1
    cdef int keep_budget(self) except -1
