from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.scorer cimport Scorer
from river_gkmodl.boosting.stack.members cimport N_MEMBERS


cdef class ContinuityScorer(Scorer):
    cdef Doubles last_codes
    cdef Doubles residuals
    cdef public double slope
    cdef public double intercept
    cdef public bint is_sorted
    cdef double[5] live
    cdef double[N_MEMBERS] blended

    cdef int score_members(self, Row row) except -1 nogil
    cdef const double* weights(self) noexcept nogil
    cdef int look_ahead(self, Batch batch, Schema schema, Py_ssize_t start, Py_ssize_t end) except -1
