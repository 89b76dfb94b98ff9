cimport cython
from river_gkmodl._models.column cimport Column
from river_gkmodl._models.model cimport Model
from river_gkmodl._models.reservoir cimport Reservoir
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._support.buffers cimport Doubles, Ints

cdef struct Axis:
    double centre
    double unit
    double low  # values are clipped to these
    double high

@cython.final
cdef class Basis:
    cdef readonly int size
    cdef int most_size
    cdef Ints features
    cdef Ints idle
    cdef Doubles buffer
    cdef Axis* axes
    cdef double chosen_at
    cdef bint has_holes
    cdef Doubles fillers
    cdef int locate(self, Row row) except -1
    cdef void fill_holes(self, Row row) noexcept
    cdef bint lacks_any(self, Row row) noexcept
    cdef object review(self, Model root, Reservoir reservoir, Schema schema, double now)
    cdef list wanted(self, Model root, Reservoir reservoir, Schema schema)
    cdef int find_fillers(self, Model root) except -1
    cdef int hold(self, list features, Doubles buffer) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef bint fit_axis(Column column, Axis* axis) noexcept
