cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.losses.targets cimport Target
from river_gkmodl._model.window.order cimport LabelOrder
from river_gkmodl._model.window.window cimport Window
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.tree.growth cimport Grower
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.path cimport Path
from river_gkmodl.tree.residuals cimport ResidualQuantiles

@cython.final
cdef class Tree:
    cdef Schema schema
    cdef Target target
    cdef readonly ResidualQuantiles residuals
    cdef double max_bytes
    cdef double budget
    cdef double now
    cdef readonly Node root
    cdef readonly Grower grower
    cdef readonly Window window
    cdef readonly LabelOrder order
    cdef Loss loss
    cdef public Py_ssize_t node_bytes
    cdef public bint is_cramped
    cdef public double n_switches
    cdef public double proven_at
    cdef public double root_from
    cdef bint is_unseen
    cdef readonly Path path
    cdef Path alternate_path
    cdef bint can_summarise(self) except -1
    cdef int plant(self, Node root) except -1
    cdef int follow(self, Row row) except -1 nogil
    cdef int widen(self, Path path) except -1
    cdef int train(self, Path path, Row row, p_outcome outcome, bint leaks) except -1
    cdef double recency(self) noexcept
    cdef bint refresh(self, Path path, Row row, int label, bint is_root_fresh) except -1
    cdef int grow(self, list nodes, list candidates) except -1
    cpdef int reset_fast_weights(self) except -1
    cdef int replay(self, Node top, double since) except -1
    cdef Node alternate_at(self, int depth, Row row)
    cdef int recount(self) except -1
    cdef double room_for_window(self) except? -1
    cpdef double room_for_nodes(self) except? -1
    cdef int note_replayed_error(self, Row row, p_outcome outcome) except -1
    cdef Py_ssize_t nbytes(self) except -1
