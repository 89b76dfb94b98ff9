from river_gkmodl._models.core cimport Core
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles
from river_gkmodl._tree.growth cimport Grower
from river_gkmodl._tree.node cimport Node

cdef class TreeCore(Core):
    cdef readonly Node root
    cdef readonly Grower grower
    cdef bint blends
    cdef double max_bytes
    cdef Py_ssize_t node_bytes
    cdef bint over_budget
    cdef list path
    cdef list rival_path
    cdef Doubles output
    cdef int learn_row(self, Row row, int label, double w) except -1
    cdef double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef int descend(self, Node node, Row row, list path) except -1
    cdef double own_share(self, Node node, Node child) noexcept
    cdef int teach(self, list path, int length, Row row, int label, double w) except -1
    cdef void adjust_blend(self, list path, int length, double w) noexcept
    cdef double recency(self) noexcept
    cdef int grow(self, list path, int length) except -1
    cdef int watch(self, int length, Row row, int label, double w) except -1
    cdef int race(self, int position, Row row, int label, double w) except -1
    cdef int recount(self) except -1
    cdef int keep_budget(self) except -1
