from river_gkmodl._base.buffers cimport Doubles
from river_gkmodl._summaries.cells cimport p_outcome

cdef class Guard:
    cdef readonly bint sees_sorting
    cdef int label
    cdef double run_length
    cdef double run_misses
    cdef double previous_misses
    cdef Doubles last_lengths
    cdef double suspicion
    cdef double n_runs
    cdef double n_to_wait
    cdef bint continues(self, p_outcome outcome) noexcept
    cdef int extend(self, p_outcome outcome, double bounded_loss) except -1
    cdef int start_run(self, p_outcome outcome) except -1
    cdef void decide(self, double suspicion) noexcept

cdef class OrderGuard(Guard):
    cdef double first
    cdef double last
    cdef bint continues(self, p_outcome outcome) noexcept
    cdef int start_run(self, p_outcome outcome) except -1
