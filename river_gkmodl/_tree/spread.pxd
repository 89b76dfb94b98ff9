cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.quantiles cimport Quantiles
from river_gkmodl._tree.path cimport Path

cdef struct Setting:
    double typical  # the error that the models on the path have lately made
    double scale  # that, corrected for the row's features
    int band

@cython.final
cdef class Spread:
    cdef readonly Model model
    cdef Ballot ballot
    cdef list summaries
    cdef bint fades
    cdef Setting assess(self, Path path, Row row, double prediction) except *
    cdef double quantile(self, Setting setting, double level) noexcept
    cdef int learn(self, Path path, Row row, Row spare, double prediction, double value, double w, double now, bint is_quick) except -1
    cdef int count(self, Quantiles summary, double error, double w) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef Row first_features(Row row, Row spare)
