from river_gkmodl.tree.tree cimport Tree


cdef int match_total(Tree tree) except -1
