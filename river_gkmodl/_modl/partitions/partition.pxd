cimport cython
from river_gkmodl._modl.partitions.lookup cimport Lookup
from river_gkmodl._modl.summaries.summary cimport Criterion, Table
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class Partition:
    cdef readonly bint nominal
    cdef readonly bint is_regression
    cdef readonly int n_parts
    cdef readonly int other
    cdef readonly int missing
    cdef readonly int n_counts
    cdef public int digits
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
    cdef double weight_of(self, int part) noexcept
    cdef double share_of(self, int part) noexcept

cdef Partition from_table(Table table, bint nominal)
cdef int sort_groups(Partition partition, Doubles keys, Ints parts, int n_keys) except -1
cdef int list_groups(Partition partition, Table table) except -1

cpdef Partition two_way(Partition partition, double min_share, Criterion criterion=*)
cdef double try_order(Table table, double min_weight, double lowest, Ints sides) noexcept
cpdef double information(Partition partition, Criterion criterion=*) except -1
cpdef int heaviest_part(Partition partition) except -1
cdef Table scored_table(Partition partition, Criterion criterion)
cdef Partition from_lookup(Lookup lookup, int missing, const double* counts, int n_parts, int n_counts, bint is_regression)
