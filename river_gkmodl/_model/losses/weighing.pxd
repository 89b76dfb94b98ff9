cimport cython
from river_gkmodl._data.row cimport Row


@cython.final
cdef class Weighing:
    cdef public double unit
    cdef public double total
    cdef public double largest
    cdef public double smallest
    cdef public double others
    cdef public double other_squares
    cdef public bint is_uniform
    cdef public bint is_counting
    cdef public int n_echoes
    cdef public int n_cells
    cdef double decay
    cdef dict cells

    cdef int note_row(self, double w, Row row, int label, int n_classes) except -1
    cdef bint may_be_counts(self) noexcept
    cdef void note(self, double w) noexcept
    cdef void add(self, double w) noexcept
    cdef int note_cell(self, double fingerprint, int label, int n_classes) except -1
    cdef double due_unit(self) noexcept
    cdef bint keeps_unit(self, double w) noexcept
