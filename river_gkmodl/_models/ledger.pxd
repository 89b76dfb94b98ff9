cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Ledger:
    cdef int n_features
    cdef int n_scores
    cdef Doubles buffer
    cdef double* baseline
    cdef double* scratch
    cdef double* lines
    cdef void clear(self) noexcept
    cdef double* line(self, int feature) noexcept
    cdef void find_baseline(self, Model model, double* baseline) noexcept
    cdef void credit(self, Model model, Row row, Ballot ballot, double share) noexcept

cdef void centre(double* values, int size) noexcept
cdef void reconcile(double* lines, int n_lines, int n_scores, double* totals) noexcept
