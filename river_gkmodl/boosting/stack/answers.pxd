cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._util.buffers cimport Ints
from river_gkmodl.boosting.stack.ballot cimport Ballot
from river_gkmodl.tree.pending cimport PendingForecasts


@cython.final
cdef class Answers:
    cdef PendingForecasts pending
    cdef Ints votes
    cdef int n_outputs
    cdef double max_bytes
    cdef public double horizon
    cdef public double n_judged
    cdef public double n_waiting
    cdef public double reach

    cdef int start(self, int n_outputs) except -1
    cdef int remember(self, Row row, Ballot ballot, bint is_in_batch) except -1
    cdef bint recall(self, Row row, Ballot ballot) noexcept
    cdef bint are_judged(self) noexcept
    cdef bint is_expecting(self) noexcept
    cdef bint reaches(self, double n_rows) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
