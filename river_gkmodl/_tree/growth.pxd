cimport cython
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._tree.node cimport Node

@cython.final
cdef class Grower:
    cdef Schema schema
    cdef Row scratch
    cdef readonly Settings root_settings
    cdef readonly Settings node_settings
    cdef readonly int max_depth
    cdef bint binary
    cdef int backlog_rows
    cdef Py_ssize_t backlog_cells
    cpdef Node new_leaf(self, int depth, double now)
    cdef double try_split(self, Node leaf, Node root, double now) except -1
    cdef tuple best_split(self, Node leaf)
    cdef int replay(self, Node parent, object backlog) except -1
    cdef int remember(self, Node leaf, Row row, int label, double w) except -1
