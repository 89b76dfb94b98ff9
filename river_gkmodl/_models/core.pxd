from river_gkmodl._rows.batch cimport Batch
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._support.lock cimport Lock

cdef class Core:
    cdef readonly Schema schema
    cdef readonly double clock
    cdef Lock lock
    cdef int learn_row(self, Row row, int label, double w) except -1
    cdef double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef int learn_weighted(self, Row row, int label, double w) except -1
    cdef int learn_batch(self, Batch batch) except -1
    cdef int learn_rows(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef dict to_dict(self, Row row)

cdef int argmax(const double* values, int size) noexcept
