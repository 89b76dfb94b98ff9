cimport cython
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class RowList:
    cdef readonly int size
    cdef Doubles buffer
    cdef int push(self, double number, double first) except -1
    cdef int count_before(self, double number) noexcept
    cdef void drop_before(self, double number) noexcept
    cdef RowList spread(self, double first, int most)
    cdef RowList latest(self, double first, int most)
    cdef Py_ssize_t nbytes(self) noexcept

cpdef RowList row_list(object numbers)
