cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._util.buffers cimport Doubles


# What the learned values of a feature say of its zeros.
cdef enum:
    POSITIVE  # all were above 0
    COUNTS  # so too, and one was 1
    AS_GIVEN  # nothing is known: a sparse column's zeros are absent, and all others are values
    VALUE  # one was 0 or less
    ABSENT  # they came from a sparse column


cdef struct Record:
    double meaning
    double n_rows


@cython.final
cdef class Zeros:
    cdef Doubles buffer
    cdef Record* records
    cdef public double n_rows

    cdef int make_room(self, int n_features) except -1
    cdef void note(self, Row row) noexcept
    cpdef bint are_absent(self, int feature, bint learning) noexcept
    cdef bint fill_sparse(self, int feature, bint learning) noexcept
    cdef void mark_sparse(self, int feature) noexcept
