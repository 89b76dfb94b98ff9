cimport cython

from river_gkmodl._util.buffers cimport Doubles, Ints


# The versions of one running sum, by increasing time. The cells follow the times in one block.
cdef struct Series:
    unsigned long long key
    double* times
    int size
    int capacity
    int width  # the cells of a version
    int n_fixed  # the first versions stand for several instants, and are never worked out anew
    int n_valid  # versions whose sums are up to date
    int next  # 1 + the place of a neighbour in its chain, or in the order of use; or 0
    int older
    int newer

ctypedef Series* p_series


@cython.final
cdef class Pool:
    cdef Doubles buffer
    cdef p_series items
    cdef Ints chains
    cdef Pool under
    cdef readonly int size
    cdef int n_places
    cdef int free
    cdef int oldest
    cdef int newest
    cdef double max_bytes
    cdef Py_ssize_t n_bytes

    cdef p_series find(self, unsigned long long key) noexcept
    cdef p_series use(self, unsigned long long key, int width) except NULL
    cdef p_series add(self, unsigned long long key, int width, int capacity) except NULL
    cdef int reshape(self, p_series series, int capacity, int width) except -1
    cdef void list_as(self, p_series series, bint is_newest) noexcept
    cdef void unlist(self, p_series series) noexcept
    cdef void remove(self, p_series series) noexcept
    cdef void keep_cap(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept


cdef inline float* cells_of(p_series series, Py_ssize_t version) noexcept:
    return <float*> (series.times + series.capacity) + version * series.width

# With the header that the allocator adds.
cdef inline Py_ssize_t bytes_of(Py_ssize_t capacity, int width) noexcept:
    return (capacity * (8 + 4 * width) + 31) & -16
