cimport cython
from river_gkmodl._rows.lookout cimport Lookout
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Ints

# Python 3.11 stamps a dict anew at each change (PEP 509). Later ones do not, and give 0 here.
cdef extern from *:
    """
    #if PY_VERSION_HEX < 0x030C0000
    #define dict_stamp(x) (((PyDictObject*) (x))->ma_version_tag)
    #else
    #define dict_stamp(x) 0
    #endif
    """
    unsigned long long dict_stamp(dict x) noexcept

@cython.final
cdef class Schema:
    cdef readonly list names
    cdef readonly frozenset declared
    cdef readonly frozenset declared_numeric
    cdef readonly bint warned
    cdef dict numbers
    cdef Ints kinds
    cdef dict tags
    cdef Lookout lookout
    cdef int crowded_tags
    cdef public dict monotonic
    cdef object to_sample
    cdef Py_ssize_t name_bytes
    cdef Row row
    cdef Row spare_row
    cdef list recent_names
    cdef Ints recent_numbers
    cdef Py_ssize_t n_recalled
    cdef unsigned long long last_stamp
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
