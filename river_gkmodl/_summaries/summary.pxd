from river_gkmodl._support.buffers cimport Doubles

cdef class Summary:
    cdef readonly bint nominal
    cdef readonly int size
    cdef readonly int capacity
    cdef readonly int width
    cdef readonly Py_ssize_t nbytes
    cdef readonly int allocated
    cdef int head
    cdef Py_ssize_t stride
    cdef Doubles rows
    cdef int widen_rows(self, int n_classes) except -1
    cdef int allocate_rows(self, int n_entries) except -1

cdef void add_mapped(double* target, const double* counts, int width, list classes) except *
