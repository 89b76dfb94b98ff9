from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.tree.growth cimport Grower
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.path cimport Path
from river_gkmodl._model.window.order cimport LabelOrder
from river_gkmodl._model.window.window cimport Window

cdef class TreeCore(Core):
    cdef readonly Node root
    cdef readonly Grower grower
    cdef readonly Window window
    cdef readonly LabelOrder order
    cdef Loss loss
    cdef Py_ssize_t node_bytes
    cdef public bint is_cramped
    cdef public double n_switches
    cdef readonly Path path
    cdef Path alternate_path
    cdef Doubles scratch
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef const double* score_row(self, Row row) except NULL nogil
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef bint cannot_shrink(self) noexcept
    cdef bint is_wide(self, double usable) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
    cdef int plant(self, Node root) except -1
    cdef int follow(self, Row row) except -1 nogil
    cdef int widen(self, Path path) except -1
    cdef int train(self, Path path, Row row, p_outcome outcome, bint leaks) except -1
    cdef double recency(self) noexcept
    cdef bint refresh(self, Path path, Row row, int label, bint is_root_fresh) except -1
    cdef int grow(self, list nodes, list candidates) except -1
    cdef int reset_fast_weights(self) except -1
    cdef int replay(self, Node top, double since) except -1
    cdef Node alternate_at(self, int depth, Row row)
    cdef bint watch(self, Row row, p_outcome outcome) except -1
    cdef bint is_alarmed(self, Path path, int i, p_outcome outcome) except -1
    cdef int set_alternate(self, Node node, bint has_rival) except -1
    cdef bint race(self, int position, Row row, p_outcome outcome) except -1
    cdef bint switch(self, Node node, Row row) except -1
    cdef int recount(self) except -1
    cdef double room_for_window(self) except? -1
    cdef double room_for_nodes(self) except? -1
    cdef bint is_unseen
    cdef int after_replay(self, Path path, Row row, p_outcome outcome) except -1
