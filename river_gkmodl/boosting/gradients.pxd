cimport cython
from libc.string cimport memcpy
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


# It is right to 1 part in 10,000. Unlike the C library's it is vectorised, and the same everywhere.
cdef inline float quick_exp(float x) noexcept nogil:
    cdef float bound = 40, rounder = 12582912  # adding 1.5 * 2**23 leaves a whole number
    x = x if x > -bound else -bound
    x = x if x < bound else bound
    cdef float shifted = x * <float> 1.442695 + rounder
    cdef float rest = x - (shifted - rounder) * <float> 0.6931472
    cdef float result = (<float> 0.0416667 * rest + <float> 0.1666667) * rest + <float> 0.5
    result = (result * rest + <float> 1) * rest + <float> 1
    cdef unsigned int power, bits
    memcpy(&power, &shifted, 4)
    memcpy(&bits, &result, 4)
    bits += power << 23
    memcpy(&result, &bits, 4)
    return result
