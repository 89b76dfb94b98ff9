cimport cython
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Moments:
    cdef readonly int size
    cdef int most_apart
    cdef readonly int n_groups
    cdef Doubles weights
    cdef Doubles sums
    cdef Doubles products
    cdef Py_ssize_t n_products(self) noexcept
    cdef int widen(self, int n_groups) except -1
    cdef int add(self, const double* point, int group, double w) except -1
    cdef void fade(self, double factor) noexcept
    cdef double total(self) noexcept
    cdef void find_mean(self, double* mean) noexcept
    cdef void find_scatter(self, int group, double* matrix) noexcept
    cdef void add_products(self, int slot, double* matrix) noexcept
    cdef void centre(self, const double* sums, double weight, double* matrix) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

cdef double whiten(double* matrix, int size) noexcept
cdef void solve(const double* whitening, double* vector, int size) noexcept

