cimport cython
from river_gkmodl._models.bank cimport Bank
from river_gkmodl._rows.batch cimport Batch
from river_gkmodl._summaries.summary cimport Outcome
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Sweep:
    cdef Bank bank
    cdef Batch batch
    cdef Doubles buffer
    cdef Outcome* outcomes
    cdef Py_ssize_t start
    cdef int open(self, Py_ssize_t start) except -1
    cdef double* values_at(self, int c) noexcept
    cdef int fill_summaries(self, int n_rows) except -1
    cdef double count_present(self, int c, int n_rows, double n_before) noexcept
