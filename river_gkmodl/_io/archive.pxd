cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class Field:
    cdef Doubles numbers
    cdef list objects
    cdef Py_ssize_t position

@cython.final
cdef class Archive:
    cdef readonly bint is_reading
    cdef readonly bint is_lean
    cdef dict state
    cdef dict by_name
    cdef dict by_owner
    cpdef double number(self, str name, double value, double low=*, double high=*) except? -1
    cpdef int integer(self, str name, int value, int low=*, int high=*) except? -2
    cpdef bint flag(self, str name, bint value) except -1
    cdef int length(self, str name, int value, str of) except -1
    cdef int cells(self, str name, double* values, Py_ssize_t size, double low, double high) except -1
    cdef int columns(self, str name, double* first, Py_ssize_t n_entries, Py_ssize_t stride, Py_ssize_t n_cells, double low) except -1
    cdef Doubles array(self, str name, Doubles values, Py_ssize_t size, double low, double high)
    cdef Doubles increasing(self, str name, Doubles values, Py_ssize_t size)
    cdef Ints integers(self, str name, Ints values, Py_ssize_t size, int low, int high)
    cpdef object value(self, str name, object value)
    cdef Field field(self, str name, bint holds_objects)
    cdef double* next_cells(self, str name, Py_ssize_t size, double low, double high) except NULL
