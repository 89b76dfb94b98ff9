cimport cython
from river_gkmodl.patterns._records cimport Record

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
