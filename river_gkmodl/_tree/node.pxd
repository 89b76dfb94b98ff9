cimport cython
from river_gkmodl._additive.model cimport Model
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.cells cimport p_outcome
from river_gkmodl._window.reservoir cimport Rows

@cython.final
cdef class Node:
    cdef readonly Model model
    cdef readonly int depth
    cdef public Backlog backlog
    cdef readonly list children
    cdef readonly int feature
    cdef readonly Partition split
    cdef readonly int fallback
    cdef readonly bint for_interaction
    cdef readonly bint retired
    cdef public Node alternate
    cdef public double blend_logit
    cdef public double steady_logit
    cdef public double benefit
    cdef public double usual_loss
    cdef public double n_losses
    cdef public double excess_loss
    cdef public double alternate_lead
    cdef public double alternate_rows
    cdef public double alternate_runs
    cpdef int branch(self, double value) noexcept
    cdef Node child_for(self, Row row)
    cpdef int divide(self, int feature, Partition split, list children, bint for_interaction) except -1
    cpdef int collapse(self) except -1
    cpdef void settle(self, bint keeps_offsets) noexcept
    cdef bint is_alarmed(self, double loss, double w, double threshold) noexcept
    cpdef Py_ssize_t nbytes(self) except -1

@cython.final
cdef class Backlog:
    cdef Rows rows
    cdef int oldest
    cdef bint is_untried
    cdef double n_seen
    cdef int n_fresh
    cdef int push(self, Row row, p_outcome outcome, double time, int most_rows, Py_ssize_t most_bytes, bint favours_latest) except -1
    cdef Py_ssize_t nbytes(self) noexcept

@cython.final
cdef class DriftDetector:
    cdef bint is_numeric
    cdef double threshold
    cdef void relax(self) noexcept
    cdef bint wants_alternate(self, Node node, double loss, double w, double now) noexcept
    cdef void start_race(self, Node node) noexcept
    cdef void score_race(self, Node node, double advantage, double w, bint starts_run) noexcept
    cdef bint has_won(self, Node node) noexcept
    cdef bint has_lost(self, Node node) noexcept
