cimport cython
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.split_nodes cimport p_const_codes, p_split_node
from river_gkmodl.boosting.trees.routing cimport Block


@cython.final
cdef class FlatTree:
    cdef p_split_node split_nodes
    cdef float* values
    cdef float* shares
    cdef readonly double weight
    cdef readonly int n_outputs
    cdef readonly int n_nodes
    cdef int degree
    cdef Doubles buffer

    cdef Py_ssize_t nbytes(self) noexcept


@cython.final
cdef class Ensemble:
    cdef readonly list trees
    cdef Py_ssize_t tree_bytes

    cdef void add_up(self, p_const_codes codes, double* scores, int n_outputs) noexcept nogil
    cdef void add_up_many(self, Block block, double* scores, int n_outputs) noexcept nogil
    cdef int add(self, FlatTree tree, double fading) except -1
    cdef Py_ssize_t nbytes(self) noexcept


cdef void descend(p_split_node* roots, unsigned int n_trees, p_const_codes codes, unsigned int* nodes) noexcept nogil
