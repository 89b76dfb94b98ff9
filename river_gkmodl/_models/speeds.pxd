cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.guard cimport Guard
from river_gkmodl._models.model cimport Model
from river_gkmodl._models.reservoir cimport Reservoir
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome

@cython.final
cdef class Speeds:
    cdef readonly Guard guard
    cdef readonly Reservoir reservoir
    cdef bint stationary
    cdef bint is_held
    cdef double credit
    cdef bint is_quick(self) noexcept
    cdef bint stands_down(self, Model model, Ballot ballot, p_outcome outcome) except -1
    cdef int keep(self, Row row, p_outcome outcome, Tally tally, double now) except -1
    cdef bint owes_replay(self) noexcept
    cdef int train(self, Model model, Ballot ballot, Row row, p_outcome outcome, double now, Row scratch) except -1
    cdef int train_without_replay(self, Model model, Ballot ballot, Row row, p_outcome outcome, double now) except -1
    cdef int replay(self, Model model, Ballot ballot, Row scratch) except -1
    cdef Py_ssize_t nbytes(self) noexcept
