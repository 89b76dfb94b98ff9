from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.tree.tree cimport Tree


cdef class TreeOwner(Core):
    cdef readonly Tree tree
    cdef double window_share

    cdef bint grow_on(self, Row row, p_outcome outcome) except -1
    cdef int follow_repeat(self, Row row, p_outcome outcome) except -1
    cdef int set_budget(self) except -1
    cdef Py_ssize_t bytes_beside_tree(self) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef bint cannot_shrink(self) noexcept
    cdef bint is_wide(self, double usable) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
