cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t
from libc.string cimport memcpy

cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address) ((void) (address))
    #endif
    """
    void prefetch(const void* address) noexcept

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

@cython.final
cdef class Ints:
    cdef int* data
    cdef Py_ssize_t size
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

cdef inline double total_of(const double* values, Py_ssize_t size) noexcept:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(size):
        total += values[i]
    return total

cdef inline void add_to(double* target, const double* values, Py_ssize_t size) noexcept:
    cdef Py_ssize_t i
    for i in range(size):
        target[i] += values[i]

# What an allocation takes, as allocators round up to two words.
cdef inline Py_ssize_t block_bytes(Py_ssize_t size) noexcept:
    cdef Py_ssize_t grain = 2 * sizeof(void*)
    return (max(size, 1) + grain - 1) & -grain

# How many of the sorted points are < x. It has no branch on the data, so a processor runs the
# searches of a row side by side. It compares bits as integers, which takes half as long: those of
# doubles are in order above zero, and in reverse below. It is here to be compiled into its callers.
cdef inline Py_ssize_t count_below(const double* points, Py_ssize_t size, double x) noexcept:
    cdef const double* first = points
    cdef int64_t key, bits, flip = INT64_MAX & -<int64_t>(not x > 0)
    cdef Py_ssize_t half
    memcpy(&key, &x, 8)
    key = (key ^ flip) | (INT64_MIN if flip else 0)  # 0.0 counts as -0.0
    while size > 0:
        half = (size + 1) >> 1
        memcpy(&bits, first + half - 1, 8)
        first = first + half if (bits ^ flip) < key else first
        size >>= 1
    return first - points
