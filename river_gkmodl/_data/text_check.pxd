cimport cython
from river_gkmodl._data.row cimport Row

@cython.final
cdef class Sample:
    cdef int patience
    cdef dict values

@cython.final
cdef class TextCheck:
    cdef dict samples
    cdef int see(self, Row row, list names) except -1

