from river_gkmodl._data.row cimport Row
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.path cimport Path
from river_gkmodl.tree.tree cimport Tree

cdef bint watch_for_drift(Tree tree, Row row, p_outcome outcome) except -1
cdef bint note_loss(Tree tree, Path path, int i, p_outcome outcome) except -1
cdef int set_alternate(Tree tree, Node node, bint is_wanted) except -1
cdef bint train_alternate(Tree tree, int position, Row row, p_outcome outcome) except -1
cdef bint switch_to_alternate(Tree tree, Node node, Row row) except -1
cdef int put_on_probation(Tree tree, Node root) except -1
cdef bint race_former_root(Tree tree, Row row, p_outcome outcome) except -1
cdef bint restore_former_root(Tree tree) except -1
cdef int end_probation(Tree tree) except -1
