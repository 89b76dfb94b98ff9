cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.store cimport Store
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport Outcome, p_outcome

@cython.final
cdef class Stratum:
    cdef Store rows
    cdef double n_seen
    cdef double mean_weight

@cython.final
cdef class Reservoir:
    cdef list strata
    cdef int most_rows
    cdef double most_bytes
    cdef double horizon
    cdef readonly int n_rows
    cdef Py_ssize_t row_bytes
    cdef double n_draws
    cdef double n_replays
    cdef double time
    cdef double importance
    cdef double uniform(self) noexcept
    cdef Stratum stratum(self, int label)
    cdef int offer(self, Row row, p_outcome outcome, double share, double time) except -1
    cdef int write(self, Store rows, int i, Row row, p_outcome outcome, double time) except -1
    cdef bint make_room(self, Store rows, Py_ssize_t n_bytes) except -1
    cdef bint draw(self, Tally tally, Row row, Outcome* outcome) except -1
    cdef int forget_before(self, double time) except -1
    cdef void measure(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int commonest
    cdef double boost
    cdef void match_odds(self, Ballot ballot) noexcept
    cdef bint is_cramped(self) noexcept
