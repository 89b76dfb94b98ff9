cimport cython
from river_gkmodl._models.model cimport Model
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._rows.row cimport Row
from river_gkmodl._tree.backlog cimport Backlog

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
