from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.additive.features cimport FeatureState, Features
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.drift.period cimport Period


cdef class PeriodsCore(Core):
    cdef int window_size
    cdef bint fixed_reference
    cdef Settings settings
    cdef Period reference
    cdef Period current
    cdef dict courses
    cdef readonly object judge
    cdef public double n_drifts
    cdef public bint has_drifted
    cdef public bint is_in_batch

    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef int compare(self, set going_on) except -1
    cdef int compare_feature(self, Features features, int feature, FeatureState first, FeatureState second, bint goes_on) except -1
