from river_gkmodl._tree.basis cimport Basis
from river_gkmodl._tree.node cimport Node

cdef int mark_idle(Basis basis, Node root) except -1
