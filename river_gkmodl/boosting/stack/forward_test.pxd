cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._modl.summaries.cells cimport Outcome
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.booster cimport Booster
from river_gkmodl.boosting.split_nodes cimport p_const_codes


@cython.final
cdef class ForwardTest:
    cdef Booster booster
    cdef Doubles typical
    cdef Ints matches
    cdef Ints codes
    cdef Doubles classes
    cdef int n_rows
    cdef double gradient
    cdef double hessian
    cdef int add(self, Row row, p_const_codes codes, const double* scores, Outcome outcome) except -1
