cimport cython

@cython.final
cdef class Doubles:
    cdef double* data
    cdef Py_ssize_t size
    cdef int resize(self, Py_ssize_t size) except -1
    cdef int reserve(self, Py_ssize_t size) except -1
    cdef int reserve_blank(self, Py_ssize_t size) except -1
    cdef Doubles widened(self, Py_ssize_t n_rows, Py_ssize_t old, Py_ssize_t new)
    cdef Py_ssize_t nbytes(self) noexcept
    cdef bytes dump(self, Py_ssize_t size)
    cdef object to_array(self, Py_ssize_t size)
    cdef list to_list(self, Py_ssize_t size)
    cdef void release(self) noexcept

@cython.final
cdef class Ints:
    cdef int* data
    cdef Py_ssize_t size
    cdef int resize(self, Py_ssize_t size) except -1
    cdef int reserve(self, Py_ssize_t size) except -1
    cdef Py_ssize_t nbytes(self) noexcept
    cdef list to_list(self, Py_ssize_t size)

cdef Py_ssize_t list_bytes(Py_ssize_t size) noexcept
cdef void* reallocate(void* block, Py_ssize_t old, Py_ssize_t new) except NULL
cdef Doubles doubles(Py_ssize_t size)
cdef Ints ints(Py_ssize_t size)
cdef Doubles doubles_from(object values)
cdef Ints ints_from(list values)
cdef void count_below_each(const double* points, int size, const double* values, int n_values, int* counts) noexcept
cdef void scale(double* values, Py_ssize_t size, double factor) noexcept

cdef Ints argsort(const double* keys, Py_ssize_t size)
cdef void merge_runs(const double* keys, const int* source, int* target, Py_ssize_t start, Py_ssize_t middle, Py_ssize_t end) noexcept
cdef void merge_sort(const double* keys, int* order, int* spare, Py_ssize_t size) noexcept

cdef Py_ssize_t index_bytes(Py_ssize_t n_names) noexcept
cdef int enlist(list names, dict places, object name) except -1
cdef list listed(const double* values, Py_ssize_t size)
cdef double* data_of(object array) except? NULL
