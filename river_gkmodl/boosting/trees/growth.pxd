cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.forks cimport p_fork
from river_gkmodl.boosting.trees.candidates cimport Candidates
from river_gkmodl.boosting.trees.ensemble cimport FlatTree
from river_gkmodl.boosting.trees.structs cimport Bud
from river_gkmodl.boosting.trees.subsample cimport Subsample
from river_gkmodl.boosting.rows.store cimport Store


cdef enum:
    REACH = 8  # codes, by which a cut may move
    N_NEARBY_CELLS = 72  # four for each of those on either side, and for all further off

@cython.final
cdef class HistogramGrower:
    cdef Candidates candidates
    cdef Subsample subsample
    cdef Doubles bud_buffer
    cdef Doubles histograms
    cdef Ints order
    cdef Bud* buds
    cdef int n_buds
    cdef int n_cells
    cdef double penalty
    cdef double price_share
    cdef double refining_price
    cdef double refining_share

    cdef FlatTree grow(self, Store store, int most_leaves, double penalty, double price_share)
    cdef void divide_best_first(self, Store store, int most_leaves) noexcept nogil
    cdef void sprout(self, int start, int end, int depth) noexcept nogil
    cdef void count(self, Bud* bud, float* histogram) noexcept nogil
    cdef void search(self, Bud* bud) noexcept nogil
    cdef void refine(self, p_fork fork, Bud* bud, Store store) noexcept nogil
    cdef double merit_at(self, float* left, Bud* bud) noexcept nogil
    cdef void divide(self, Bud* bud, Store store) noexcept nogil
