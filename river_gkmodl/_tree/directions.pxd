cimport cython
from river_gkmodl._models.joint cimport Joint
from river_gkmodl._models.model cimport Model
from river_gkmodl._models.reservoir cimport Reservoir
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._support.buffers cimport Doubles, Ints
from river_gkmodl._tree.basis cimport Basis
from river_gkmodl._tree.node cimport Node

@cython.final
cdef class Directions:
    cdef Schema schema
    cdef readonly Basis basis
    cdef bint is_numeric
    cdef int most_directions
    cdef Py_ssize_t most_cells
    cdef readonly int n_directions
    cdef Ints features
    cdef Doubles coefficients
    cdef int project(self, Row row) except -1
    cdef double* coefficients_of(self, int direction) noexcept
    cdef int review(self, Node root, Reservoir reservoir, double now) except -1
    cdef int restart(self, Node root, Reservoir reservoir, list features, double now) except -1
    cdef int aim(self, Joint joint) except -1
    cdef Py_ssize_t nbytes(self) noexcept
