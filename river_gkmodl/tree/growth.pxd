cimport cython
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._model.window.block cimport Block
from river_gkmodl._model.window.row_list cimport RowList
from river_gkmodl._model.window.window cimport Window
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.summaries.summary cimport Summary
from river_gkmodl.tree.joint_models cimport JointModels
from river_gkmodl.tree.node cimport Node

@cython.final
cdef class Grower:
    cdef Schema schema
    cdef readonly Settings root_settings
    cdef readonly Settings node_settings
    cdef readonly JointModels joints
    cdef readonly int max_depth
    cdef bint binary
    cdef double most_child_bytes
    cdef double safe_bytes
    cdef double most_values
    cdef int n_features  # in the block that was fitted last
    cpdef Node new_leaf(self, int depth, double now=*, int n_counts=*)
    cdef void hurry(self, bint is_one_file) noexcept
    cdef bint is_due(self, Node node, int label) noexcept
    cdef list refit(self, Node node, Model above, Window window, bint may_grow)
    cdef Block gather(self, RowList rows, Model model, Window window, bint fits)
    cdef list fit_block(self, Model model, Block block, Model above)
    cdef tuple prepare(self, Model model, Block block)
    cdef Summary summarise(self, Block block, int c, tuple scratch)
    cdef double price_of_split(self, Model model) noexcept
    cdef double try_split(self, list nodes, list candidates, Model root, Window window, double now) except -1
    cdef bint has_room_for_children(self, Model model) except -1
    cdef tuple best_split(self, list nodes, list candidates, Window window)
    cdef tuple find_interaction(self, Node leaf, Window window)
    cdef bint extends_chain(self, list nodes, int feature, Partition split, Window window) except -1
    cdef int divide(self, Node leaf, int feature, Partition split, Window window, double now) except -1
    cdef list start(self, Node node, Model above, Window window, bint may_grow)
    cdef Py_ssize_t retire_parent(self, list nodes) except? -1

cdef list candidates_in(Model model)
