cimport cython
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.trees.ensemble cimport FlatTree
from river_gkmodl.boosting.trees.structs cimport LeafCandidate
from river_gkmodl.boosting.rows.store cimport Store


@cython.final
cdef class LeafFitter:
    cdef Doubles place_buffer
    cdef Doubles sum_buffer
    cdef unsigned short* places
    cdef double* sums
    cdef Py_ssize_t stride

    cdef int route(self, FlatTree tree, Store store) except -1
    cdef int add_up(self, FlatTree tree, Store store, const float* cells) except -1
    cdef void find_steps(self, FlatTree tree, Loss loss) noexcept
    cdef int constrain(self, FlatTree tree, const LeafCandidate* open_leaves) except -1
    cdef FlatTree prune(self, FlatTree tree, double penalty, double least_penalty, double noise_penalty)
    cdef void update_scores(self, FlatTree tree, Store store, float rate, float factor) noexcept
