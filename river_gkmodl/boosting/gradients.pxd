cimport cython
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.window cimport BinnedWindow


@cython.no_gc
cdef class Gradients:
    cdef public double noise
    cdef double penalty
    cdef double longest_step
    cdef Doubles buffer
    cdef float* cells

    cdef void note_error(self, Statistics statistics, double score, p_outcome outcome, double share) noexcept
    cdef double unit(self, Statistics statistics) noexcept
    cdef int find(self, BinnedWindow window, Statistics statistics, double unit) except -1
    cdef void fill(self, BinnedWindow window, Statistics statistics, double unit, float scale) noexcept


@cython.no_gc
cdef class SquaredGradients(Gradients):
    cdef void note_error(self, Statistics statistics, double score, p_outcome outcome, double share) noexcept
    cdef double unit(self, Statistics statistics) noexcept
    cdef void fill(self, BinnedWindow window, Statistics statistics, double unit, float scale) noexcept


@cython.no_gc
cdef class PoissonGradients(Gradients):
    cdef void note_error(self, Statistics statistics, double score, p_outcome outcome, double share) noexcept
    cdef void fill(self, BinnedWindow window, Statistics statistics, double unit, float scale) noexcept


@cython.no_gc
cdef class SoftmaxGradients(Gradients):
    cdef void fill(self, BinnedWindow window, Statistics statistics, double unit, float scale) noexcept
    cdef void fill_many(self, BinnedWindow window, Statistics statistics, float scale) noexcept
