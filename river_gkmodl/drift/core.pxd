cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.additive.features cimport FeatureState, Features
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._modl.summaries.categories cimport Categories
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._modl.summaries.quantiles cimport Quantiles
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.drift.trend cimport Trend

@cython.final
cdef class Period:
    cdef readonly Model model
    cdef Doubles buffer
    cdef Trend* trend(self, int feature) except NULL
    cdef int count(self, Row row, double half) except -1
    cdef bint rises_or_falls(self, int feature) except -1
    cdef bint is_id(self, Categories summary, int feature) except -1

cdef class PeriodsCore(Core):
    cdef int window_size
    cdef bint fixed_reference
    cdef Settings settings
    cdef Period reference
    cdef Period current
    cdef public double n_drifts
    cdef public bint has_drifted
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef int compare(self) except -1
    cdef int compare_feature(self, Features features, int feature, FeatureState first, FeatureState second) except -1

cdef int compare_numbers(Quantiles result, Quantiles first, Quantiles second, int n_bins) except -1
cdef int compare_categories(Categories result, Categories first, Categories second, bint is_id) except -1
cdef Doubles taut_string(Doubles xs, Doubles lows, Doubles highs, int n)
