cimport cython
from river_gkmodl._support.buffers cimport Doubles, Ints

# How a part's targets are coded. Of the `n_counts` cells, MODL's prior pays for `n_classes`.
cdef struct Code:
    int n_counts
    int n_classes
    double precision  # 0 for classes. For numbers, a Gaussian's, in the unit of the sums
    double mean

@cython.final
cdef class Table:
    cdef int n_bins
    cdef int n_counts
    cdef Code code
    cdef Doubles counts
    cdef Doubles points
    cdef Doubles pooled
    cdef Ints parts
    cdef int n_parts
    cdef Doubles running
    cdef int accumulate(self) except -1
    cdef int reorder(self, Ints order) except -1
    cdef Table by_part(self)

    cdef inline double* row(self, Py_ssize_t i) noexcept:
        return self.counts.data + i * self.n_counts

    # The class counts of the bins before bin i, followed by their total.
    cdef inline double* before(self, Py_ssize_t i) noexcept:
        return self.running.data + i * (self.n_counts + 1)

    cdef inline double weight_between(self, int start, int end) noexcept:
        return self.before(end)[self.n_counts] - self.before(start)[self.n_counts]

cdef Table new_table(int n_bins, int n_counts)

cdef inline Code class_code(int n_counts, int n_classes) noexcept:
    return Code(n_counts, n_classes, 0.0, 0.0)

ctypedef const Code* p_code
