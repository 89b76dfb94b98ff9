cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.scoring.votes cimport p_draw
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl._util.buffers cimport Doubles

@cython.no_gc
cdef class Sampler:
    cdef public double n_draws
    cdef public double n_replays
    cdef Doubles odds
    cdef bint has(self, int label, double since) noexcept
    cdef double pick(self, int label, double since, Row row, p_draw draw) except? -1
    cdef double uniform(self) noexcept
    cdef bint draw(self, Statistics statistics, double since, Row row, p_draw draw) except -1

@cython.final
cdef class Stratum:
    cdef int last_swept
    cdef Rows rows
    cdef public double n_seen
    cdef public double mean_weight
    cdef public double mean_interest

@cython.no_gc
cdef class Reservoir(Sampler):
    cdef bint sweeps
    cdef bint has(self, int label, double since) noexcept
    cdef double pick(self, int label, double since, Row row, p_draw draw) except? -1
    cdef list strata
    cdef int most_rows
    cdef double most_bytes
    cdef double horizon
    cdef readonly int n_rows
    cdef Py_ssize_t row_bytes
    cdef Stratum stratum(self, int label)
    cdef int offer(self, Row row, p_outcome outcome, double share, double interest, double time) except -1
    cdef int write(self, Rows rows, int i, Row row, p_outcome outcome, double interest, double time) except -1
    cdef bint make_room(self, Rows rows, Py_ssize_t n_bytes) except -1
    cdef void measure(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef bint is_cramped(self) noexcept

@cython.final
cdef class Rows:
    cdef list records
    cdef Py_ssize_t record_bytes
    cdef int size(self) noexcept
    cdef int write(self, int i, Row row, p_outcome outcome, double interest, double time) except -1
    cdef Doubles record_at(self, int i, Py_ssize_t size)
    cdef double peek(self, int i, Outcome* outcome) noexcept
    cdef double read(self, int i, Row row, Outcome* outcome) except? -1
    cdef double interest_of(self, int i) noexcept
    cdef Py_ssize_t drop(self, int i) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef Py_ssize_t bytes_to_store(Row row) noexcept
cdef int n_numbers_of(Row row) noexcept
