from river_gkmodl._additive.model cimport Contributions, Model
from river_gkmodl._additive.schedule cimport Schedule
from river_gkmodl._base.buffers cimport Doubles
from river_gkmodl._cores.core cimport Core
from river_gkmodl._losses.loss cimport Loss
from river_gkmodl._rows.row cimport Row
from river_gkmodl._scoring.scores cimport Scores
from river_gkmodl._summaries.cells cimport p_outcome
from river_gkmodl._tree.directions cimport Directions
from river_gkmodl._tree.growth cimport Grower
from river_gkmodl._tree.node cimport DriftDetector, Node
from river_gkmodl._tree.path cimport Path

cdef class TreeCore(Core):
    cdef readonly Node root
    cdef readonly Grower grower
    cdef Loss loss
    cdef readonly Schedule schedule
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
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef object answer(self, const double* prediction)
    cdef int follow(self, Row row) except -1
    cdef bint update(self, Path path, Row row, p_outcome outcome, bint leaks) except -1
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

cdef int credit_path(Contributions credits, Path path, Row row, Directions directions, Doubles scratch) except -1
cdef int credit_joint(Contributions credits, Model model, Row row, Scores scored, double share, Directions directions, Doubles scratch) except -1
cdef void credit_directions(Contributions credits, Row row, Directions directions) noexcept
