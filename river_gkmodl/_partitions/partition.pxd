cimport cython
from river_gkmodl._summaries.table cimport Table
from river_gkmodl._support.buffers cimport Doubles, Ints

@cython.final
cdef class Partition:
    cdef readonly bint nominal
    cdef readonly int n_parts
    cdef readonly int other
    cdef readonly int missing
    cdef readonly int width
    cdef readonly list members
    cdef Doubles points
    cdef Ints groups
    cdef Doubles counts
    cpdef int part_of(self, double value) noexcept
    cdef double* row(self, int part) noexcept
    cdef int add_missing(self, const double* counts) except -1
    cdef Table to_table(self)
    cdef Partition coarsened(self, Ints new_parts, int n_parts)
    cpdef Py_ssize_t nbytes(self) except -1

cdef Partition from_table(Table table, bint nominal)
cdef int list_groups(Partition partition, Table table) except -1
