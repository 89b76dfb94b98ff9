cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints

# Stated here too, or subclasses would be tracked, and thousands of them stall a collection.
@cython.no_gc
cdef class Summary:
    cdef readonly bint nominal
    cdef readonly bint is_regression
    cdef readonly int size
    cdef public int capacity
    cdef readonly int n_counts
    cdef readonly Py_ssize_t nbytes
    cdef readonly int allocated
    cdef int head
    cdef Py_ssize_t stride
    cdef double* cells  # the data of `entries`, one load nearer
    cdef Doubles entries
    cdef void hold(self, Doubles entries) noexcept
    cdef int widen_entries(self, int n_classes) except -1
    cdef int entries_for(self, int n_entries) noexcept
    cdef int allocate_entries(self, int n_entries) except -1
    cdef void clear(self) noexcept

@cython.no_gc
cdef class Criterion:
    cdef int n_counts
    cdef int n_classes
    cdef bint is_regression
    cdef Criterion centred(self, const double* totals)
    cdef double cost(self, const double* first, const double* second, double sign) noexcept
    cdef double impurity(self, const double* low, const double* high, double weight) noexcept
    cdef double unevenness(self, Table table, int start, int end) noexcept
    cdef bint are_alike(self, Table table, int start, int i) noexcept
    cdef double n_positions(self, Table table) noexcept
    cdef double whole_cost(self, const double* population) noexcept
    cdef void find_absent(self, const double* population, const double* present, double* absent) noexcept
    cdef bint prefers_slopes(self, Table steps, Table slopes) except -1

@cython.final
cdef class Table:
    cdef int n_bins
    cdef int n_counts
    cdef bint is_regression
    cdef Criterion criterion
    cdef Doubles counts
    cdef Doubles points
    cdef Doubles pooled
    cdef Ints parts
    cdef int n_parts
    cdef Doubles running
    cdef int accumulate(self, Criterion criterion) except -1
    cdef int reorder(self, Ints order) except -1
    cdef Table by_part(self)

    cdef inline double* row(self, Py_ssize_t i) noexcept:
        return self.counts.data + i * self.n_counts

    # The statistics of the bins before bin i, followed by their weight.
    cdef inline double* before(self, Py_ssize_t i) noexcept:
        return self.running.data + i * (self.n_counts + 1)

    cdef inline double weight_between(self, int start, int end) noexcept:
        return self.before(end)[self.n_counts] - self.before(start)[self.n_counts]

cdef Table new_table(int n_bins, int n_counts, bint is_regression)
cdef void add_mapped(double* target, const double* counts, int n_counts, list classes) except *
cdef int counts_for(int n_classes) noexcept
cdef double lowest_cell(bint is_regression) noexcept
