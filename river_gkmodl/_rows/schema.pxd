cimport cython
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Ints

@cython.final
cdef class Schema:
    cdef Py_ssize_t name_bytes
    cdef readonly list names
    cdef readonly frozenset declared
    cdef readonly bint warned
    cdef dict numbers
    cdef Ints kinds
    cdef Row row
    cdef Row spare_row
    cdef list recent_names
    cdef Ints recent_numbers
    cdef Py_ssize_t n_recalled
    cpdef int find(self, object name) except -2
    cpdef int kind_of(self, int feature) except -1
    cdef Row read(self, object x, bint learning)
    cdef bint is_last_read(self, dict x) except -1
    cdef list stage(self, dict x)
    cdef int find_and_note(self, Py_ssize_t position, object name) except -2
    cpdef double convert(self, object name, int kind, object value) except? -1
    cpdef int add(self, object name, int kind) except -1
    cpdef Py_ssize_t nbytes(self) except -1
