cimport cython
from river_gkmodl._models.store cimport Store
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome

@cython.final
cdef class Backlog:
    cdef Store rows
    cdef int oldest
    cdef bint is_untried
    cdef double n_seen
    cdef int n_fresh
    cdef int push(self, Row row, p_outcome outcome, double time, int most_rows, Py_ssize_t most_bytes, bint favours_latest) except -1
    cdef Py_ssize_t nbytes(self) noexcept
