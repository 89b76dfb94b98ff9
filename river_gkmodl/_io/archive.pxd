cimport cython
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Field:
    cdef Doubles numbers
    cdef list objects
    cdef Py_ssize_t position

@cython.final
cdef class Archive:
    cdef readonly bint is_lean
    cdef dict state
    cdef dict fields
    cdef double* room(self, str name, Py_ssize_t size) except NULL
    cpdef int put(self, str name, double value) except -1
    cdef int put_many(self, str name, const double* values, Py_ssize_t size) except -1
    cdef int put_cells(self, str name, const double* first, Py_ssize_t n_entries, Py_ssize_t stride, Py_ssize_t n_cells) except -1
    cpdef int put_object(self, str name, object value) except -1
    cdef Field open(self, str name, bint holds_objects)
    cdef const double* view(self, str name, Py_ssize_t size, double low, double high) except NULL
    cpdef double take(self, str name, double low=*, double high=*) except? -1
    cpdef int take_int(self, str name, int low=*, int high=*) except? -2
    cdef Doubles take_many(self, str name, Py_ssize_t size, double low, double high)
    cdef Doubles take_sorted(self, str name, Py_ssize_t size)
    cdef int take_cells(self, str name, double* first, Py_ssize_t n_entries, Py_ssize_t stride, Py_ssize_t n_cells, double low) except -1
    cpdef object take_object(self, str name)
