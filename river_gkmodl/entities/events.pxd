cimport cython

from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.entities.past cimport Past
from river_gkmodl.entities.pool cimport Pool


# As in plan.py.
cdef enum:
    STREAM
    EVENT
    HOUR
    WEEKDAY
    WEEK
    FIRST_CATEGORY
    FIRST_ENTITY = 9
    MOST_NUMBERS = 8
    MOST_CLASSES = 4

# A row's cells: these, its numbers, and then its keys.
cdef enum:
    TIME
    WALL_CLOCK
    NUMBERS
    KEYS = 10

# The cells of a row that waits for its label: these, its numbers, and then its features.
cdef enum:
    OWNS_EVENT
    IS_LABELLED
    NOTED
    FEATURES = 10


@cython.final
cdef class Events:
    cdef readonly Past past
    cdef Pool waiting
    cdef int n_cells
    cdef double horizon
    cdef Doubles row
    cdef Ints buffer
    cdef float* recalled
    cdef float* features
    cdef unsigned long long key
    cdef list names

    cdef void enter(self) noexcept
    cdef void find_features(self, bint is_labelled) noexcept
    cdef int note(self, bint is_labelled) except -1
    cdef int label(self, const double* outcomes) except -1


cpdef double key_of_id(object name, object value) except? -1
