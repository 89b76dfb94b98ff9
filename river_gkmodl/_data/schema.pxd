cimport cython
from river_gkmodl._data.crosses cimport Crosses
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.text_check cimport TextCheck
from river_gkmodl._data.zeros cimport Zeros
from river_gkmodl._util.buffers cimport Ints

@cython.final
cdef class Schema:
    cdef readonly list names
    cdef readonly frozenset declared
    cdef readonly frozenset declared_numeric
    cdef public bint warned
    cdef dict numbers
    cdef Ints kinds
    cdef dict tags
    cdef TextCheck text_check
    cdef int crowded_tags
    cdef public dict monotonic
    cdef object to_sample
    cdef Py_ssize_t name_bytes
    cdef Row row
    cdef Row spare_row
    cdef list recent_names
    cdef Ints recent_numbers
    cdef Py_ssize_t n_recalled
    cdef list newcomers
    cdef list new_tags
    cdef int widest_row
    cdef int most_tags
    cdef public bint has_turned_away
    cdef bytes last_turn
    cdef list whose_turn(self, list newcomers)
    cpdef int find(self, object name) except -2
    cpdef int kind_of(self, int feature) except -1
    cpdef double convert(self, object name, int kind, object value) except? -1
    cpdef int add(self, object name, int kind) except -1
    cpdef int add_one(self, object name, int kind) except -1
    cpdef bint has_room(self, Py_ssize_t n_new) except -1
    cpdef Py_ssize_t nbytes(self) except -1
    cdef dict aspects
    cdef readonly dict zones
    cdef int note_zones(self, Row row) except -1
    cdef readonly Crosses crosses
    cdef Zeros zeros
    cdef dict spellings
    cdef object spell(self, object name, object value, dict learned)
    cpdef bint drops_zeros(self, int feature, bint learning) except -1
