cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.window.reservoir cimport Rows
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.booster cimport Booster


@cython.final
cdef class Probes:
    cdef Rows rows
    cdef double max_bytes
    cdef public double tested_at
    cdef public double n_switches

    cdef int offer(self, Row row, Booster booster) except -1
    cdef double trust_in(self, const double* stacked, Booster booster) except -1
    cdef Py_ssize_t nbytes(self) noexcept


cdef struct Fit:
    double gradient
    double hessian
    double dispersion

cdef Fit fit_of(const double* stacked, Booster booster, double step) except *
