# The small loops that every kernel needs. They are here to be compiled into their callers.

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
    void prefetch(const void* address) noexcept nogil

cdef inline double total_of(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(size):
        total += values[i]
    return total

cdef inline void add_to(double* target, const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        target[i] += values[i]

# What an allocation takes, as allocators round up to two words.
cdef inline Py_ssize_t block_bytes(Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t grain = 2 * sizeof(void*)
    return (max(size, 1) + grain - 1) & -grain

# How many of the sorted points are < x. It has no branch on the data, so a processor runs the
# searches of a row side by side. It compares bits as integers, which takes half as long: those of
# doubles are in order above zero, and in reverse below.
cdef inline Py_ssize_t count_below(const double* points, Py_ssize_t size, double x) noexcept nogil:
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

cdef inline void add_multiple(double* target, const double* values, double factor, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        target[i] += factor * values[i]

cdef inline double dot(const double* first, const double* second, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(size):
        total += first[i] * second[i]
    return total

# 32 bits that look random, and differ for each level. The odd constants are SplitMix64's.
cdef inline unsigned long long scramble(unsigned long long key, int level) noexcept nogil:
    cdef unsigned long long bits = (key + level * 0x9E3779B97F4A7C15ULL) * 0xBF58476D1CE4E5B9ULL
    return ((bits ^ (bits >> 29)) * 0x9E3779B97F4A7C15ULL) >> 32

# A list's item, borrowed. Without the GIL it is safe only while no thread changes the list.
cdef extern from "Python.h":
    void* item_of "PyList_GET_ITEM"(list items, Py_ssize_t i) noexcept nogil
    Py_ssize_t length_of "PyList_GET_SIZE"(list items) noexcept nogil

# It is right to 1 part in 10,000. Unlike the C library's it is vectorised, and the same everywhere.
cdef inline float quick_exp(float x) noexcept nogil:
    cdef float bound = 40, rounder = 12582912  # adding 1.5 * 2**23 leaves a whole number
    x = x if x > -bound else -bound
    x = x if x < bound else bound
    cdef float shifted = x * <float> 1.442695 + rounder
    cdef float rest = x - (shifted - rounder) * <float> 0.6931472
    cdef float result = (<float> 0.0416667 * rest + <float> 0.1666667) * rest + <float> 0.5
    result = (result * rest + <float> 1) * rest + <float> 1
    cdef unsigned int power, bits
    memcpy(&power, &shifted, 4)
    memcpy(&bits, &result, 4)
    bits += power << 23
    memcpy(&result, &bits, 4)
    return result

# The place of the lowest bit that is set, or 64. A double's exponent tells it on any processor.
cdef inline int first_bit(unsigned long long bits) noexcept nogil:
    cdef double lowest = <double> <int64_t> (bits & (~bits + 1))
    cdef unsigned long long spelled
    memcpy(&spelled, &lowest, 8)
    return <int> (spelled >> 52 & 2047) - 1023 if bits else 64
