cdef double whiten(double* matrix, int size) noexcept
cdef void solve(const double* whitening, double* vector, int size) noexcept

cdef inline void add_multiple(double* target, const double* values, double factor, Py_ssize_t size) noexcept:
    cdef Py_ssize_t i
    for i in range(size):
        target[i] += factor * values[i]

cdef inline double dot(const double* first, const double* second, Py_ssize_t size) noexcept:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(size):
        total += first[i] * second[i]
    return total
