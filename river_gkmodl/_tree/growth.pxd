cimport cython
from river_gkmodl._additive.model cimport Model
from river_gkmodl._additive.settings cimport Settings
from river_gkmodl._base.buffers cimport Doubles, Ints
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._summaries.cells cimport p_outcome
from river_gkmodl._summaries.summary cimport Criterion
from river_gkmodl._tree.directions cimport Directions
from river_gkmodl._tree.node cimport Backlog, Node
from river_gkmodl._tree.path cimport Path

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

@cython.final
cdef class PairSearch:
    cdef list features
    cdef list halves
    cdef int n_candidates
    cdef int n_classes
    cdef Criterion criterion
    cdef double middle
    cdef int n_words
    cdef double row_weight
    cdef Ints first_words
    cdef Ints class_sizes
    cdef Ints bits
    cdef Doubles uppers
    cdef int class_of(self, p_outcome outcome) noexcept
    cdef int choose_candidates(self, Model model) except -1
    cdef int lay_out(self, Backlog backlog, int n_counts) except -1
    cdef int read_rows(self, Backlog backlog, Row row) except -1
    cdef double pair_cost(self, int a, int b, double* cells) noexcept

cdef tuple find_interaction(Model model, Backlog backlog, Row row)
cdef int count_bits(unsigned int word) noexcept
