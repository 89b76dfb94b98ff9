cimport cython
from river_gkmodl._tree.node cimport Node

@cython.final
cdef class DriftDetector:
    cdef bint is_numeric
    cdef double threshold
    cdef void relax(self) noexcept
    cdef bint wants_alternate(self, Node node, double loss, double w, double now) noexcept
    cdef void start_race(self, Node node) noexcept
    cdef void score_race(self, Node node, double advantage, double w, bint starts_run) noexcept
    cdef bint has_won(self, Node node) noexcept
    cdef bint has_lost(self, Node node) noexcept
