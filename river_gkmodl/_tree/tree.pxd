from river_gkmodl._models.core cimport Core
from river_gkmodl._models.link cimport Link
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._tree.drift cimport DriftDetector
from river_gkmodl._tree.growth cimport Grower
from river_gkmodl._tree.node cimport Node
from river_gkmodl._tree.path cimport Path
from river_gkmodl._models.speeds cimport Speeds
from river_gkmodl._models.ledger cimport Ledger
from river_gkmodl._support.buffers cimport Doubles

cdef class TreeCore(Core):
    cdef readonly Node root
    cdef readonly Grower grower
    cdef Link link
    cdef readonly Speeds speeds
    cdef double max_bytes
    cdef Py_ssize_t node_bytes
    cdef bint over_budget
    cdef bint is_cramped
    cdef DriftDetector detector
    cdef Path path
    cdef Path alternate_path
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef const double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef Doubles terms
    cdef int explain_row(self, Row row, Ledger ledger) except -1
    cdef object answer(self, const double* prediction)
    cdef int follow(self, Row row) except -1
    cdef bint teach(self, Path path, Row row, p_outcome outcome, bint leaks) except -1
    cdef int stand_down(self) except -1
    cdef int replay(self) except -1
    cdef double recency(self) noexcept
    cdef int grow(self, Path path) except -1
    cdef int watch(self, Row row, p_outcome outcome) except -1
    cdef int plant_alternate(self, Node node) except -1
    cdef int race(self, int position, Row row, p_outcome outcome) except -1
    cdef int recount(self) except -1
    cdef double usable(self) noexcept
    cdef int watch_budget(self, bint refreshed) except -1
    cdef int keep_budget(self) except -1
