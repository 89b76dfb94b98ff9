cimport cython
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport Outcome, p_outcome
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Store:
    cdef list records
    cdef Py_ssize_t record_bytes
    cdef int size(self) noexcept
    cdef int write(self, int i, Row row, p_outcome outcome, double time) except -1
    cdef Doubles record_at(self, int i, Py_ssize_t size)
    cdef double peek(self, int i, Outcome* outcome) noexcept
    cdef double read(self, int i, Row row, Outcome* outcome) except? -1
    cdef Py_ssize_t drop(self, int i) except -1
    cdef int keep(self, list records) except -1
    cdef Py_ssize_t nbytes(self) noexcept

cdef Py_ssize_t bytes_to_store(Row row) noexcept
cdef int n_numbers_of(Row row) noexcept
