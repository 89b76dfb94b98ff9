cimport cython

@cython.final
cdef class Labels:
    cdef readonly list labels
    cdef dict numbers
    cpdef int find(self, object label) except -2
    cpdef int check(self, object label) except -2
    cpdef int add(self, object label) except -1
    cdef dict to_dict(self, const double* values)
    cpdef Py_ssize_t nbytes(self) except -1
