cimport cython
from libc.string cimport memcpy

cdef enum:
    N_OCTAVES = 16
    MEAN_OCTAVE = 13  # the one that starts at the mean

@cython.final
cdef class NoiseProfile:
    cdef double margin
    cdef double[N_OCTAVES] weights
    cdef double[N_OCTAVES] squares
    cdef double[N_OCTAVES] heights
    cdef double[N_OCTAVES] precisions
    cdef readonly bint is_flat
    cdef void note(self, float height, double observed, double square, double w, double step) noexcept
    cdef void derive(self, double noise) noexcept
    cdef double centre(self) noexcept

    cdef inline double precision_at(self, float height) noexcept nogil:
        return self.precisions[octave_of(height)]


# It is the exponent of the float.
cdef inline int octave_of(float height) noexcept nogil:
    cdef int bits
    memcpy(&bits, &height, 4)
    return min(max(((bits >> 23) & 255) - 127 + MEAN_OCTAVE, 0), N_OCTAVES - 1)
