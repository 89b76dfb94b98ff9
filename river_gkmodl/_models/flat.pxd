from river_gkmodl._models.core cimport Core
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.batch cimport Batch
from river_gkmodl._rows.row cimport Row

cdef class FlatCore(Core):
    cdef readonly Model model
    cdef bint over_budget
    cdef int learn_row(self, Row row, int label, double w) except -1
    cdef double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef int learn_batch(self, Batch batch) except -1
    cdef int after_learning(self, bint refreshed) except -1
