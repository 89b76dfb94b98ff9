cimport cython
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport Outcome, p_outcome
from river_gkmodl._support.archive cimport Archive
from river_gkmodl._support.buffers cimport Doubles

cdef enum:
    QUEUE_ROWS = 16  # more saves a little time, and takes memory in every node

@cython.final
cdef class Queue:
    cdef int n_rows
    cdef int width
    cdef Doubles buffer
    cdef Outcome* outcomes
    cdef double* cells
    cdef int set_width(self, int width) except -1
    cdef bint takes(self, Row row, list columns) noexcept
    cdef bint open(self, list columns, double model_rows) except -1
    cdef void push(self, Row row, p_outcome outcome) noexcept
    cdef int flush(self, list columns, Py_ssize_t* n_bytes) except -1
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int dump(self, Archive archive) except -1
    cdef int load(self, Archive archive, list columns, int n_counts) except -1
