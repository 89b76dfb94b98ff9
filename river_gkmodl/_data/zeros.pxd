cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.structs cimport Record
from river_gkmodl._util.buffers cimport Doubles


@cython.final
cdef class Zeros:
    cdef Doubles buffer
    cdef Record* records
    cdef public double n_rows

    cdef int make_room(self, int n_features) except -1
    cdef void note(self, Row row) noexcept
    cpdef bint are_absent(self, int feature, bint learning) noexcept
    cdef bint fill_sparse(self, int feature, bint learning) noexcept
    cdef void mark_sparse(self, int feature) noexcept
