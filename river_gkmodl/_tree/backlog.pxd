cimport cython
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Backlog:
    cdef Doubles cells
    cdef Py_ssize_t used
    cdef readonly int n_rows
    cdef int n_fresh
    cdef int label
    cdef double w
    cdef int push(self, Row row, int label, double w, int most_rows, Py_ssize_t most_cells) except -1
    cdef Py_ssize_t skip(self, Py_ssize_t at) noexcept
    cdef Py_ssize_t read(self, Py_ssize_t at, Row row) except -1
    cdef Py_ssize_t nbytes(self) noexcept
