cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.rows.columns cimport Column
from river_gkmodl.boosting.split_nodes cimport p_split_node
from river_gkmodl.boosting.trees.structs cimport p_candidate


@cython.final
cdef class Candidates:
    cdef Doubles buffer
    cdef p_candidate items
    cdef int size
    cdef double pair_penalty
    cdef int n_single  # these come before the pairs
    cdef int n_slots
    cdef int most_pairs
    cdef Sampler chance

    cdef int draw(self, list columns, dict signs, list trees, int most_slots, double timeline_share) except -1
    cdef p_split_node recent_split_node(self, list trees) noexcept
    cdef int below(self, int bound) noexcept
    cdef int draw_pairs(self, list columns, const int* paired, int n_paired, list trees, double split_penalty) except -1
    cdef p_candidate add(self, int first, int second, int flip, double split_penalty) noexcept
    cdef void add_column(self, int c, Column column, int sign, double split_penalty) noexcept
    cdef void give_slots(self, p_candidate candidate, unsigned long long bins) noexcept
