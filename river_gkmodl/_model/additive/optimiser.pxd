cimport cython
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._model.scoring.scores cimport Scores
from river_gkmodl._model.scoring.votes cimport p_weight
from river_gkmodl._modl.summaries.cells cimport Pace
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Optimiser:
    cdef Settings settings
    cdef int n_scores
    cdef Doubles buffer
    cdef p_weight biases
    cdef public double rate_scale
    cdef public double squared_hypergradients
    cdef int reserve(self, int n_scores) except -1
    cdef void widen(self, int n_scores) noexcept
    cdef void step_fast(self, Scores scored, Pace pace, double* absences, double w, double share, bint leaks) noexcept
    cdef void step_steady(self, Scores scored, Pace pace, double* absences, double* steady_absences, double w) noexcept
    cdef void settle_biases(self, bint keeps_offsets) noexcept
    cdef void adapt_rate(self, double hypergradient, double w) noexcept
    cdef Py_ssize_t nbytes(self) noexcept


cdef double annealing_at(Py_ssize_t step, Py_ssize_t n_steps) noexcept
