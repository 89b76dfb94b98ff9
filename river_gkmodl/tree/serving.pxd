from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.served cimport ServedLog
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.tree.owner cimport TreeOwner
from river_gkmodl.tree.structs cimport Forecast


# The cells of what was served for a row, as `recall` gives it.
cdef enum:
    SCALE
    BAND
    PREDICTION


cdef class ServingCore(TreeOwner):
    cdef readonly ServedLog log
    cdef bint is_logging
    cdef Doubles recalled
    cdef const float* recalled_scores
    cdef double recalled_lesson
    cdef public double last_interval
    cdef Forecast forecast

    cdef int n_logged_scores(self) noexcept nogil
    cdef void log_scores(self, float* cells) noexcept nogil
    cdef int open_request(self, Py_ssize_t n_served) except -1
    cdef const double* predict_row(self, Row row) except NULL
    cdef int answer_row(self, Row row, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef int find_quantiles(self, Row row, double prediction, const double* levels, int n_levels, double* answers) except -1 nogil
    cdef void note_served(self, Row row, const double* prediction, bint has_interval, bint is_in_batch) noexcept nogil
    cdef const double* recall(self, Row row) except? NULL
    cdef int note_health(self, Row row, p_outcome outcome, const double* prediction, const double* served, double n_drifts) except -1
    cdef int learn_error(self, Row row, p_outcome outcome, double prediction, const double* served) except -1
    cdef Py_ssize_t bytes_beside_tree(self) except -1
    cdef Py_ssize_t spare_bytes(self) except -1

    cdef inline int n_probabilities(self) noexcept nogil:
        return self.target.n_scores * (self.target.n_scores == self.target.n_counts)
