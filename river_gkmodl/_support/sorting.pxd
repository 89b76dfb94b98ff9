from river_gkmodl._support.buffers cimport Ints

cdef Ints argsort(const double* keys, Py_ssize_t size)
cdef void merge_runs(const double* keys, const int* source, int* target, Py_ssize_t start, Py_ssize_t middle, Py_ssize_t end) noexcept
cdef void merge_sort(const double* keys, int* order, int* spare, Py_ssize_t size) noexcept
