cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._modl.summaries.cells cimport Outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.booster cimport Booster


@cython.final
cdef class ForwardTest:
    cdef Booster booster
    cdef Doubles firsts
    cdef Doubles totals
    cdef list constant
    cdef double weight
    cdef double squares
    cdef double gradient
    cdef double curvature
    cdef int add(self, Row row, const double* scores, Outcome outcome) except -1
    cdef int note_values(self, Row row) except -1
