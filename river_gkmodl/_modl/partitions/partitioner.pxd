cimport cython
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.summaries.categories cimport Categories
from river_gkmodl._modl.summaries.summary cimport Criterion, Summary, Table
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Partitioner:
    cdef readonly str method
    cdef int n_bins
    cdef int effort
    cdef bint ignores_missing
    cdef bint has_outliers
    cdef int n_counts
    cdef Criterion criterion
    cdef Doubles population
    cdef Doubles absent
    cdef double labels_cost
    cdef readonly double gain
    cdef readonly double level
    cdef int prepare(self, const double* population, Criterion criterion) except -1
    cpdef Partition run(self, Summary summary, bint ignores_missing=*)
    cdef bint is_in_every_row(self, Summary summary) noexcept
    cdef Partition refined(self, Summary summary, Table table, double n_bins)
    cpdef Partition halves(self, Summary summary)
    cpdef Partition finest(self, Summary summary)
    cdef Partition with_missing(self, Table table, Summary summary)
    cdef Table table_of(self, Summary summary, double min_weight)
    cdef Table search(self, Summary summary)
    cdef double missing_gain(self, Table table) noexcept
    cdef bint has_missing(self) noexcept
    cdef Table probability_tree(self, Summary summary, Table table)
    cdef Partition finish(self, Partition partition, Summary summary)
    cdef double weight_of(self, const double* counts) noexcept
    cdef bint earns_room(self, Categories summary) except -1

