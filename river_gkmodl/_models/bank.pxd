cimport cython
from river_gkmodl._models.ballot cimport Ballot, Voter
from river_gkmodl._models.column cimport Column
from river_gkmodl._models.queue cimport Queue
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Bank:
    cdef readonly Settings settings
    cdef readonly Tally tally
    cdef readonly list columns
    cdef readonly int n_columns
    cdef Py_ssize_t column_bytes
    cdef Queue queue
    cdef Doubles absences
    cdef Doubles steady_absences
    cdef double born_at
    cdef double now
    cdef int cursor  # the next column of a refresh that is under way, or 0
    cdef Voter rare_voter
    cdef bint has_weak
    cdef readonly long long n_refreshes
    cdef double pending_rows
    cdef double pending_entries
    cdef readonly double faded_at
    cdef double age
    cdef int widen(self, int n_counts) except -1
    cpdef Column column(self, int feature)
    cdef void collect(self, Row row, Ballot ballot) noexcept
    cdef bint fades_at(self, double now) noexcept
    cdef void advance(self, double now) noexcept
    cdef void count_outcome(self, p_outcome outcome, int n_entries) noexcept
    cdef int count(self, Row row, p_outcome outcome) except -1
    cdef bint enqueue(self, Row row, p_outcome outcome) except -1
    cdef int flush(self) except -1
    cdef int find_places(self, Row row) except -1
    cdef Column add_column(self, int feature, int kind)
    cdef bint is_due(self, int label) noexcept
    cpdef int refresh(self) except -1
    cdef void collect_without(self, Row row, p_outcome outcome, double time, Ballot ballot) noexcept
    cdef void sum_absences(self) noexcept
    cdef void count_absence(self, Column column, double sign) noexcept
    cdef void settle(self, bint keeps_offsets) noexcept
    cpdef int prepare(self) except -1
    cdef bint refresh_some(self) except -1
    cdef void mark_weakness(self, Column column) noexcept
    cdef int refit(self, Column column) except -1
    cpdef int measure(self) except -1
    cdef bint is_rare(self, Column column) noexcept
    cdef Py_ssize_t own_bytes(self) noexcept
