cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._modl.summaries.categories cimport Categories
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.drift.trend cimport Trend


@cython.final
cdef class Period:
    cdef readonly Model model
    cdef Doubles buffer

    cdef Trend* trend(self, int feature) except NULL
    cdef int count(self, Row row, double half) except -1
    cdef bint is_id(self, Categories summary, int feature) except -1
