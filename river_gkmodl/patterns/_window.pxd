cimport cython
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Window:
    cdef readonly str measure
    cdef readonly object sizes
    cdef readonly dict item_weights
    cdef readonly object records
    cdef readonly dict items
    cdef readonly dict groups
    cdef readonly bint by_class
    cdef readonly bint multiplies
    cdef Py_ssize_t capacity
    cdef tuple intern(self, object values)
    cdef double log2_weight(self, Record record) except? -1
    cdef int evict(self) except -1

@cython.final
cdef class Item:
    cdef readonly object value
    cdef readonly bytes key
    cdef readonly Py_ssize_t uses
    cdef double weight
    cdef bint marked
    cdef int number  # scratch for whoever holds the window's lock

@cython.final
cdef class Record:
    cdef readonly tuple items
    cdef readonly object label
    cdef readonly double weight
    cdef double odds
    cdef tuple place

@cython.final
cdef class Bucket:
    cdef list records
    cdef Py_ssize_t start
    cdef readonly Py_ssize_t size

cdef bint holds_chosen(tuple other, tuple items, const int* chosen, int n_chosen) noexcept
cdef object to_pattern(tuple items, const int* chosen, int n_chosen)
cdef Doubles completions(tuple items, int shortest, int longest)
cdef double log2_sum(double a, double b) noexcept
