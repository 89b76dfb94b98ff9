cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.votes cimport p_draw
from river_gkmodl._model.window.block cimport Block
from river_gkmodl._model.window.records cimport Codec
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._model.window.row_list cimport RowList
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl._util.buffers cimport Doubles

@cython.no_gc
cdef class Window(Sampler):
    cdef public double first
    cdef Doubles mean_weights  # by class
    cdef readonly int n_rows
    cdef int most_rows
    cdef double most_bytes
    cdef double** records
    cdef int n_places
    cdef int oldest
    cdef Py_ssize_t record_bytes
    cdef Py_ssize_t list_bytes
    cdef Doubles ring
    cdef list classes
    cdef Codec codec
    cdef double end(self) noexcept
    cdef double* record(self, double number) noexcept
    cdef double add(self, Row row, p_outcome outcome, double time, double room) except -1
    cdef int list_row(self, int label, double number) except -1
    cdef int append(self, const double* record) except -1
    cdef int widen_ring(self, int n_places) except -1
    cdef void drop_oldest(self) noexcept
    cdef void drop_before(self, double number) noexcept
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
