cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl._data.row cimport Row

@cython.final
cdef class Schema:
    cdef readonly list names
    cdef readonly frozenset declared
    cdef readonly frozenset declared_numeric
    cdef public bint warned
    cdef public bint has_old_keys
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
    cdef list new_tags
    cpdef int find(self, object name) except -2
    cpdef int kind_of(self, int feature) except -1
    cdef Row read(self, object x, bint learning)
    cdef bint is_last_read(self, dict x) except -1
    cdef list stage(self, dict x)
    cdef int stage_compound(self, int feature, object name, object value) except -1
    cdef int find_and_note(self, Py_ssize_t position, object name) except -2
    cpdef double convert(self, object name, int kind, object value) except? -1
    cpdef int add(self, object name, int kind) except -1
    cdef int add_one(self, object name, int kind) except -1
    cpdef bint has_room(self, Py_ssize_t n_new) except -1
    cdef int add_tags(self) except -1
    cpdef Py_ssize_t nbytes(self) except -1
    cdef dict aspects
    cdef readonly dict zones
    cdef int stage_date(self, int feature, double microseconds) except -1
    cdef int note_zones(self, Row row) except -1
    cdef Doubles crosses
    cpdef int n_crosses(self) noexcept
    cdef bint is_nominal(self, int feature) noexcept
    cdef int add_crossed(self, Row row, bint learning) except -1
    cdef object category(self, object value)

@cython.final
cdef class Sample:
    cdef int patience
    cdef dict values

@cython.final
cdef class TextCheck:
    cdef dict samples
    cdef int see(self, Row row, list names) except -1
cdef int stage_aspects(Row row, int feature, const int* places, double microseconds) noexcept nogil
