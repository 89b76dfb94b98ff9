cimport cython
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class LabelOrder:
    cdef bint stationary
    cdef bint of_numbers
    cdef public bint sees_sorting
    cdef public bint is_one_file
    cdef int label
    cdef public double run_length
    cdef public double run_cost
    cdef public double previous_cost
    cdef public double previous_length
    cdef public double suspicion
    cdef public double n_runs
    cdef public double n_to_wait
    cdef public double n_rounds
    cdef public double rows_in_round
    cdef public double credit
    cdef public double first
    cdef public double last
    cdef Doubles last_lengths
    cdef bint follows_newest(self) noexcept
    cdef bint wants_loss(self, p_outcome outcome) noexcept
    cdef bint observe(self, p_outcome outcome, double loss) except -1
    cdef void extend_run(self, double cost) noexcept
    cdef bint is_in_first_file(self) noexcept
    cdef int start_run(self, int label) except -1
    cdef void observe_number(self, double value) noexcept
    cdef bint is_verdict_due(self) noexcept
    cdef void end_run(self, double cost, bint ends_file) noexcept
    cdef void decide(self, double suspicion) noexcept
    cdef void earn_replays(self, double n_rows, double w, bint follows_newest) noexcept
    cdef bint owes_replay(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
