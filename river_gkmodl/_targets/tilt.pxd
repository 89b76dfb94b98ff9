cimport cython
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Tilt:
    cdef dict class_weight
    cdef Doubles weights
    cdef Doubles tilted
    cdef const double* find_weights(self, list labels, const double* counts, int n_counts) except NULL
    cdef const double* apply(self, const double* probabilities, list labels, const double* counts, int n_counts) except NULL
