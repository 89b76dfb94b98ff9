cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.votes cimport p_draw
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl._model.window.reservoir cimport Sampler

@cython.final
cdef class RowList:
    cdef readonly int size
    cdef Doubles buffer
    cdef int push(self, double number, double first) except -1
    cdef int count_before(self, double number) noexcept
    cdef void drop_before(self, double number) noexcept
    cdef RowList spread(self, double first, int most)
    cdef RowList latest(self, double first, int most)
    cdef Py_ssize_t nbytes(self) noexcept

@cython.no_gc
cdef class Window(Sampler):
    cdef public double first
    cdef public double mean_weight
    cdef readonly int n_rows
    cdef int most_rows
    cdef double most_bytes
    cdef int most_coded
    cdef double** records
    cdef int n_places
    cdef int oldest
    cdef Py_ssize_t record_bytes
    cdef Py_ssize_t list_bytes
    cdef Doubles ring
    cdef Doubles dictionary
    cdef Doubles scratch
    cdef list classes
    cdef double end(self) noexcept
    cdef double* record(self, double number) noexcept
    cdef double add(self, Row row, p_outcome outcome, double time, double room) except -1
    cdef int list_row(self, int label, double number) except -1
    cdef int append(self, const double* record) except -1
    cdef int widen_ring(self, int n_places) except -1
    cdef void drop_oldest(self) noexcept
    cdef void drop_before(self, double number) noexcept
    cdef int encode(self, Row row, p_outcome outcome, double time) except -1
    cdef int code_of(self, int feature, double value) except -1
    cdef double peek(self, double number, Outcome* outcome) noexcept
    cdef double read(self, double number, Row row, Outcome* outcome) noexcept
    cdef double read_from(self, RowList rows, int k, Row row, Outcome* outcome) noexcept
    cdef bint has(self, int label, double since) noexcept
    cdef double pick(self, int label, double since, Row row, p_draw draw) except? -1
    cdef RowList sample(self, int most, double span)
    cdef Block columns(self, RowList rows, Row row)
    cdef int rows_within(self, double n_values) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef void shrink(self, double room) noexcept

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
    cdef bint is_clock(self, int c, double share) except -1

cpdef RowList row_list(object numbers)
cdef int n_codes_in(const double* record) noexcept
cdef bint is_sound(const double* record, int n_features, int n_coded, int n_counts) noexcept
cdef bint moves_with_time(const int* sides, int n_rows, double share) noexcept
