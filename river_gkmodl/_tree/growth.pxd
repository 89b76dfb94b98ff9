cimport cython
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._tree.node cimport Node
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._tree.backlog cimport Backlog
from river_gkmodl._tree.path cimport Path
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._tree.directions cimport Directions

@cython.final
cdef class Grower:
    cdef Schema schema
    cdef readonly Settings root_settings
    cdef readonly Settings node_settings
    cdef readonly Directions directions
    cdef readonly int max_depth
    cdef bint binary
    cdef int backlog_rows
    cdef Py_ssize_t backlog_bytes
    cpdef Node new_leaf(self, int depth, double now, int n_counts=*)
    cdef double try_split(self, Path path, Node root, double now) except -1
    cdef tuple best_split(self, Node leaf, Path path)
    cdef bint extends_chain(self, Path path, int feature, Partition split) except -1
    cdef int replay(self, Node parent, Backlog backlog) except -1
    cdef int remember(self, Node leaf, Row row, p_outcome outcome, double time, bint favours_latest) except -1
    cdef double most_child_bytes
    cdef bint has_room_for_children(self, Node leaf) except -1
