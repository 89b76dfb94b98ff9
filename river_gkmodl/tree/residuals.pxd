cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._io.archive cimport Archive
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.losses.targets cimport Target
from river_gkmodl._model.scoring.scores cimport Scores
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._modl.summaries.quantiles cimport Quantiles
from river_gkmodl.tree.path cimport Path
from river_gkmodl.tree.structs cimport Forecast

@cython.final
cdef class ResidualQuantiles:
    cdef readonly Model model
    cdef Scores scored
    cdef list summaries
    cdef public double delay
    cdef double floor
    cdef double[7] floor_shares
    cdef Schema schema
    cdef public double error_size
    cdef public double exponent
    cdef public bint is_monotonic
    cdef public double trust
    cdef public double usual_contrast
    cdef Forecast last_forecast
    cdef public double last_row
    cdef public double last_target
    cdef int assess(self, Path path, Row row, double prediction, Forecast* forecast) except -1 nogil
    cdef bint note_row(self, Row row, p_outcome outcome) noexcept
    cdef int learn_replayed(self, Path path, Row row, p_outcome outcome, double now, Target target) except -1
    cdef void contrast(self, double local, double overall, Forecast* forecast) noexcept nogil
    cdef double share_of(self, int band) noexcept nogil
    cdef double error_at(self, int band, double level) noexcept nogil
    cdef double ceiling_at(self, int band, double level) noexcept nogil
    cdef double quantile(self, Forecast forecast, double level) noexcept nogil
    cdef int learn_scale(self, Row row, Row spare, Forecast forecast, p_outcome outcome, double now) except -1
    cdef Row telling_features(self, Row row, Row spare)
    cdef void learn_trust(self, double contrast, double surprise, double w) noexcept
    cdef int learn_error(self, Forecast forecast, p_outcome outcome, Target target) except -1
    cdef int count(self, Quantiles summary, double error, double w) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef int transfer_forecast(Archive archive, Forecast* forecast) except -1
