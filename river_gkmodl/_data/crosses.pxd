cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._util.buffers cimport Doubles

# A feature that is made of two others. A number among them has its octiles in its cuts.
cdef struct Cross:
    double feature
    double first
    double second
    double first_cuts[7]
    double second_cuts[7]

@cython.final
cdef class Crosses:
    cdef readonly int size
    cdef Doubles buffer
    cdef int extend(self, Row row, bint learning) except -1
