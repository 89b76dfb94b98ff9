cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.window.row_list cimport RowList
from river_gkmodl._modl.partitions.lookup cimport Lookup
from river_gkmodl._modl.partitions.partition cimport Partition

@cython.final
cdef class Node:
    cdef readonly int feature
    cdef readonly int fallback
    cdef int missing
    cdef readonly int depth
    cdef readonly Model model
    cdef void* pair[2]
    cdef Lookup lookup
    cdef double cut
    cdef readonly list children
    cdef readonly RowList rows
    cdef readonly Node alternate
    cdef public Node former
    cdef readonly Partition split
    cdef public bint is_ripe
    cdef public double blend_logit
    cdef public double steady_logit
    cdef public double benefit
    cdef public double n_fresh
    cdef public double round
    cdef public double usual_loss
    cdef public double n_losses
    cdef public double excess_loss
    cdef public double counted_to
    cdef public double alternate_lead
    cdef public double round_lead
    cdef public double alternate_rows
    cdef public double alternate_from
    cdef readonly Py_ssize_t n_bytes
    cdef int collapse(self, Model model, RowList rows) except -1
    cpdef int divide(self, int feature, Partition split, list children) except -1
    cdef int replace_child(self, Node old, Node new) except -1
    cdef Node child_for(self, Row row)
    cdef bint keep(self, double number, double first) except -1
    cdef bint gains_by_refit(self, double first) noexcept
    cdef int mark_counted(self, double end) except -1
    cdef void move_blend(self, double steady, double quick, double bound) noexcept
    cpdef void settle(self, bint keeps_offsets) noexcept
    cdef void note_loss(self, double loss, double w) noexcept
    cdef void note_lead(self, double nats, double w) noexcept
    cdef bint close_round(self, double round) noexcept
    cdef bint alternate_leads(self) noexcept
    cdef bint alternate_wins(self) noexcept
    cdef bint alternate_fails(self) noexcept
    cpdef void set_alternate(self, Node alternate, double first_row) noexcept
    cpdef Py_ssize_t remeasure(self) except? -1

cdef void* child_of(void* branch, Row row) noexcept nogil
cdef list lineage(Node root, Row row)
cpdef Py_ssize_t bytes_below(Node root) except -1
