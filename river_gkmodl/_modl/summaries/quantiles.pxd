cimport cython
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._modl.summaries.summary cimport Summary, Table
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Quantiles(Summary):
    cdef readonly double epsilon
    cdef public double total
    cdef double delta_weight
    cdef double slack
    cdef bint interpolates
    cdef public double room
    cdef public double ticks
    cdef double* points  # the data of `values`
    cdef Doubles values
    cdef bint adds_up(self) noexcept
    cpdef int add(self, double value, int label, double w) except -1
    cdef int add_at(self, Py_ssize_t i, double value, p_outcome outcome) except -1
    cdef int add_as_tie(self, Py_ssize_t i, double value, p_outcome outcome) except -1
    cdef int add_each(self, const double* values, p_outcome outcomes, int n_values) except -1
    cdef Table table(self, int n_counts)
    cpdef int fade(self, double factor) except -1
    cdef int allocate(self, int n_entries) except -1
    cdef double* entry(self, Py_ssize_t i) noexcept nogil
    cdef double cost(self, const double* entry, double extra) noexcept
    cdef double newest_mergeable(self) noexcept
    cdef bint extend_maximum(self, double value) noexcept
    cdef int insert(self, Py_ssize_t i, double value) except -1
    cdef void share_down(self, Py_ssize_t i, Py_ssize_t lower) noexcept
    cdef void absorb(self, Py_ssize_t i, Py_ssize_t successor) noexcept
    cdef void merge_cheapest(self) noexcept
    cdef void merge_under(self, double limit, double newest) noexcept
    cdef int compress(self) except -1
    cdef double uncertainty(self, Py_ssize_t i) noexcept
    cdef int interleave(self, Quantiles other, list classes, Doubles values, Doubles entries, int* firsts) except -1
    cdef void focus_on(self, const double* cuts, int n_cuts) except *
    cdef double inner_value(self, double weight, bint from_top) noexcept
    cdef double interpolated(self, double q) noexcept nogil
    cdef double cut_after(self, Py_ssize_t i) noexcept
    cdef int fill(self, const double* values, p_outcome outcomes, int n_values) except -1
    cpdef double rank(self, double value) except? -1
    cdef double rank_error(self, double value) noexcept
