cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.window.block cimport Block
from river_gkmodl._modl.summaries.categories cimport Categories
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.forks cimport p_codes


cpdef enum Encoding:
    INTERVALS
    VALUES
    MEANS


@cython.final
cdef class Column:
    cdef public int feature
    cdef readonly int encoding
    cdef readonly int label
    cdef public int usual_code
    cdef public int n_sampled
    cdef public bint is_drifting
    cdef public bint is_timeline
    cdef Doubles points
    cdef unsigned char[256] codes

    cdef int code_of(self, double value) noexcept nogil
    cdef int code_of_mean(self, Categories summary, Statistics statistics, double key) noexcept nogil
    cdef Py_ssize_t nbytes(self) noexcept


@cython.final
cdef class Sample:
    cdef Block block
    cdef readonly int n_rows
    cdef readonly object features
    cdef readonly object sizes


cdef void encode(list columns, Row row, Model root, bint with_means, p_codes codes) noexcept nogil
