cimport cython
from river_gkmodl._models.column cimport Column, Voter
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.batch cimport Batch
from river_gkmodl._support.buffers cimport Doubles, Ints

@cython.final
cdef class Sweep:
    cdef Model model
    cdef Batch batch
    cdef Ints order
    cdef int n_known
    cdef Ints labels
    cdef Ints sizes
    cdef Ints parts
    cdef Doubles voter_buffer
    cdef Voter* voters
    cdef int n_voters
    cdef Py_ssize_t start
    cdef int n_rows
    cdef double clock
    cdef int learn(self, Py_ssize_t start, int n_rows, double clock) except -1
    cdef int count_plain_rows(self) except -1
    cdef bint are_columns_settled(self) except -1
    cdef Column column_at(self, int k)
    cdef double* values_at(self, int k) noexcept
    cdef void count_entries(self) noexcept
    cdef int find_parts(self) except -1
    cdef int step_through_rows(self) except -1
    cdef void gather_votes(self, int r) noexcept
    cdef int fill_summaries(self) except -1
    cdef double count_present(self, int k, double rows) noexcept
