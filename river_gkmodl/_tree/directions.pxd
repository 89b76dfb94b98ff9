cimport cython
from river_gkmodl._additive.features cimport FeatureState
from river_gkmodl._additive.model cimport Model
from river_gkmodl._base.buffers cimport Doubles, Ints
from river_gkmodl._linear.joint cimport Joint
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._tree.node cimport Node
from river_gkmodl._tree.structs cimport Axis
from river_gkmodl._window.reservoir cimport Reservoir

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

@cython.final
cdef class Basis:
    cdef readonly int size
    cdef int most_size
    cdef Ints features
    cdef Ints idle
    cdef Doubles buffer
    cdef Axis* axes
    cdef double chosen_at
    cdef bint has_holes
    cdef Doubles fillers
    cdef int locate(self, Row row) except -1
    cdef void fill_holes(self, Row row) noexcept
    cdef bint lacks_any(self, Row row) noexcept
    cdef object review(self, Model root, Reservoir reservoir, Schema schema, double now)
    cdef list wanted(self, Model root, Reservoir reservoir, Schema schema)
    cdef int find_fillers(self, Model root) except -1
    cdef int hold(self, list features, Doubles buffer) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef bint fit_axis(FeatureState column, Axis* axis) noexcept

cdef int mark_idle(Basis basis, Node root) except -1
