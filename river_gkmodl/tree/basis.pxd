cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.additive.features cimport FeatureState
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.window.window cimport Window
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.structs cimport Axis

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
    cdef int locate(self, Row row) except -1 nogil
    cdef void fill_holes(self, Row row) noexcept nogil
    cdef object review(self, Model root, Window window, Schema schema, double now)
    cdef list wanted(self, Model root, Window window, Schema schema)
    cdef int find_fillers(self, Model root) except -1
    cdef int hold(self, list features, Doubles buffer) except -1
    cdef Py_ssize_t nbytes(self) noexcept
    cdef bint takes_trends
    cdef void note_holes(self, Row row) noexcept
    cdef int mark_idle(self, Node root, int n_features) except -1

cdef bint fit_axis(FeatureState state, Axis* axis) noexcept
