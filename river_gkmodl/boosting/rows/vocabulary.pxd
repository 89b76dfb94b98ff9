cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints

cdef enum:
    NO_VALUE = 0  # the ID of a missing value
    UNLISTED = 1  # and of a category for which there was no room
    FIRST_ID = 2
    MOST_IDS = 65536
    N_FOLDS = 4

@cython.final
cdef class Vocabulary:
    cdef public int feature
    cdef public int place
    cdef readonly int size
    cdef Doubles keys
    cdef Doubles counts
    cdef readonly list names
    cdef Ints slots
    cdef Py_ssize_t name_bytes

    cdef int* slot_of(self, double key) noexcept nogil
    cdef int find(self, double key) noexcept nogil
    cpdef int add(self, double key, object name, double count) except -1
    cdef int index(self, Py_ssize_t n_slots) except -1
    cdef Py_ssize_t nbytes(self) noexcept
