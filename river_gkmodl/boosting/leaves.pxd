cimport cython
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.ensemble cimport FlatTree
from river_gkmodl.boosting.gradients cimport Gradients
from river_gkmodl.boosting.structs cimport Bud
from river_gkmodl.boosting.window cimport BinnedWindow


@cython.final
cdef class LeafFitter:
    cdef Doubles place_buffer
    cdef Doubles sum_buffer
    cdef unsigned short* places
    cdef float* sums

    cdef int route(self, FlatTree tree, BinnedWindow window) except -1
    cdef int add_up(self, FlatTree tree, int n_rows, const float* cells) except -1
    cdef void find_steps(self, FlatTree tree, Gradients gradients) noexcept
    cdef int constrain(self, FlatTree tree, const Bud* buds) except -1
    cdef void update_scores(self, FlatTree tree, BinnedWindow window, float rate, float factor) noexcept
