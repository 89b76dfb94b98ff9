cimport cython
from river_gkmodl._additive.model cimport Model
from river_gkmodl._losses.statistics cimport Statistics
from river_gkmodl._rows.row cimport Row
from river_gkmodl._scoring.scores cimport Scores
from river_gkmodl._summaries.cells cimport p_outcome
from river_gkmodl._window.order cimport Guard
from river_gkmodl._window.reservoir cimport Reservoir

@cython.final
cdef class Schedule:
    cdef readonly Guard guard
    cdef readonly Reservoir reservoir
    cdef bint stationary
    cdef bint is_held
    cdef double credit
    cdef bint is_quick(self) noexcept
    cdef bint stands_down(self, Model model, Scores scored, p_outcome outcome) except -1
    cdef int keep(self, Row row, p_outcome outcome, Statistics statistics, double now) except -1
    cdef bint owes_replay(self) noexcept
    cdef int train(self, Model model, Scores scored, Row row, p_outcome outcome, double now, Row scratch) except -1
    cdef int train_without_replay(self, Model model, Scores scored, Row row, p_outcome outcome, double now) except -1
    cdef int replay(self, Model model, Scores scored, Row scratch) except -1
    cdef Py_ssize_t nbytes(self) noexcept
