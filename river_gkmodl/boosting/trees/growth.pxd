cimport cython
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.split_nodes cimport p_split_node
from river_gkmodl.boosting.trees.candidates cimport Candidates
from river_gkmodl.boosting.trees.ensemble cimport FlatTree
from river_gkmodl.boosting.trees.structs cimport LeafCandidate
from river_gkmodl.boosting.trees.subsample cimport Subsample
from river_gkmodl.boosting.rows.store cimport Store


cdef enum:
    REACH = 8  # codes, by which a cut may move
    N_NEARBY_CELLS = 68  # four for each of those on either side, and for all below them

@cython.final
cdef class HistogramGrower:
    cdef Candidates candidates
    cdef Subsample subsample
    cdef Doubles open_leaf_buffer
    cdef Doubles histograms
    cdef LeafCandidate* open_leaves
    cdef int n_open_leaves
    cdef int n_cells
    cdef double penalty
    cdef double penalty_share
    cdef double refining_penalty
    cdef double refining_share

    cdef FlatTree grow(self, Store store, int most_leaves, double penalty, double penalty_share)
    cdef void divide_best_first(self, Store store, int most_leaves) noexcept nogil
    cdef void sprout(self, int start, int end, int depth) noexcept nogil
    cdef void count(self, LeafCandidate* open_leaf, float* histogram) noexcept nogil
    cdef void search(self, LeafCandidate* open_leaf) noexcept nogil
    cdef void refine(self, p_split_node split_node, LeafCandidate* open_leaf, Store store) noexcept nogil
    cdef double gain_at(self, float* left, LeafCandidate* open_leaf) noexcept nogil
    cdef void divide(self, LeafCandidate* open_leaf, Store store) noexcept nogil
