cimport cython
from river_gkmodl._summaries.table cimport Table
from river_gkmodl._support.buffers cimport Doubles, Ints, count_below

# A partition's arrays. A hot loop keeps a copy, which saves following three objects to them.
cdef struct Lookup:
    const double* points
    const int* groups  # NULL for intervals
    int n_points
    int other

# The part of a value that is not missing, or -1.
cdef inline int look_up(const Lookup* lookup, double value) noexcept:
    cdef int i = count_below(lookup.points, lookup.n_points, value)
    if lookup.groups == NULL:
        return i
    return lookup.groups[i] if i < lookup.n_points and lookup.points[i] == value else lookup.other

@cython.final
cdef class Partition:
    cdef readonly bint nominal
    cdef readonly int n_parts
    cdef readonly int other
    cdef readonly int missing
    cdef readonly int n_counts
    cdef readonly list members
    cdef Py_ssize_t member_bytes
    cdef Doubles points
    cdef Ints groups
    cdef Doubles counts
    cpdef int part_of(self, double value) noexcept
    cdef Lookup lookup(self) noexcept
    cdef double* row(self, int part) noexcept
    cdef int add_missing(self, const double* counts) except -1
    cdef Table to_table(self)
    cdef Partition coarsened(self, Ints new_parts, int n_parts)
    cpdef Py_ssize_t nbytes(self) except -1

cdef Partition from_table(Table table, bint nominal)
cdef int list_groups(Partition partition, Table table) except -1
