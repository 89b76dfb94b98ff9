cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.window.window cimport Window
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.tree.basis cimport Basis
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.old_directions cimport OldDirections

@cython.final
cdef class JointModels:
    cdef Schema schema
    cdef readonly Basis basis
    cdef bint of_numbers
    cdef Py_ssize_t most_cells
    cdef readonly OldDirections directions
    cdef int project(self, Row row) except -1 nogil
    cdef int review(self, Node root, Window window, double now) except -1
    cdef int restart(self, Node root, Window window, list features, double now) except -1
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int count_again(self, Node node, Row row, p_outcome outcome) except -1
    cdef bint is_on_log_scale
