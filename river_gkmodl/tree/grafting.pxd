from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.tree cimport Tree

cdef bint graft_if_novel(Tree tree, Node node, Row row) except -1
cdef tuple find_novelty(Tree tree, Node node, list above)
cdef Model copy_below_root(Tree tree, Model model)
