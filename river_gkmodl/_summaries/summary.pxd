cimport cython
from river_gkmodl._summaries.table cimport Table
from river_gkmodl._support.buffers cimport Doubles

@cython.no_gc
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
    cpdef int add(self, double value, int label, double w, object original) except -1
    cdef Table table(self, int width, double min_weight)
    cpdef int fade(self, double factor) except -1
    cpdef int resize(self, int capacity) except -1
    cpdef int merge(self, Summary other, list classes) except -1
    cpdef double bytes_per_entry(self) except -1
    cdef int widen(self, int n_classes) except -1
    cdef int allocate(self, int n_entries) except -1

cdef void add_mapped(double* target, const double* counts, int width, list classes) except *
