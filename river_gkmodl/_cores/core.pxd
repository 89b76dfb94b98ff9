from river_gkmodl._additive.model cimport Contributions
from river_gkmodl._base.lock cimport Lock
from river_gkmodl._losses.targets cimport Target
from river_gkmodl._rows.batch cimport Batch
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._summaries.cells cimport Outcome, p_outcome

cdef class Core:
    cdef readonly Schema schema
    cdef readonly Target target
    cdef readonly double clock
    cdef Lock lock
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef bint is_crowded
    cdef int forget_if_crowded(self) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef const double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef int learn_weighted(self, Row row, Outcome* outcome, double w) except -1
    cdef int learn_batch(self, Batch batch, list ys, const double* weights) except -1
    cdef int learn_rows(self, Batch batch, list ys, const double* weights, Py_ssize_t start, Py_ssize_t end) except -1
    cdef dict to_dict(self, Row row)
