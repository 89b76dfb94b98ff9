cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class Block:
    cdef int n_rows
    cdef int n_columns
    cdef int n_cells
    cdef int most_rows
    cdef int n_features
    cdef Outcome* outcomes
    cdef Doubles outcome_buffer
    cdef Doubles cells
    cdef Ints cell_features
    cdef Ints row_ends
    cdef Ints sizes
    cdef Ints features
    cdef Ints starts
    cdef Ints owners
    cdef int add(self, Row row, p_outcome outcome) except -1
    cdef int close(self) except -1
    cdef int size_of(self, int c) noexcept
    cdef double* values_of(self, int c) noexcept
    cdef p_outcome outcomes_of(self, int c) noexcept
    cdef bint is_constant(self, int c) noexcept
    cdef bint is_trending(self, int c) except -1

cdef bint moves_with_time(const int* sides, int n_rows) noexcept
