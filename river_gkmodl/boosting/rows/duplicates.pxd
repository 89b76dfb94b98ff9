cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._util.buffers cimport Ints
from river_gkmodl.boosting.rows.store cimport Store


@cython.final
cdef class DuplicateGroups:
    cdef Ints slots
    cdef Py_ssize_t most_slots
    cdef Ints anchors
    cdef int n_anchors
    cdef public double n_rows
    cdef public double n_repeats
    cdef public double spread
    cdef public double errors

    cdef Py_ssize_t link(self, Row row, Store store, list columns) except -2
    cdef double evidence_for(self, Store store, Py_ssize_t other, list columns) noexcept
    cdef void note(self, bint is_repeat, double memory) noexcept
    cdef void note_repeat(self, double distance, double error) noexcept
    cdef double correlation(self) noexcept
    cdef double design_effect(self) noexcept
    cdef double worth_of_repeat(self) noexcept
    cdef void follow(self, Ints places) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
