cimport cython
from river_gkmodl.boosting.forks cimport MOST_COLUMNS, p_const_codes


@cython.final
cdef class Continuity:
    cdef unsigned char[MOST_COLUMNS] last_codes
    cdef int n_columns
    cdef double[2] means
    cdef double[2] variances
    cdef public double n_rows

    cdef double odds_of(self, p_const_codes codes) noexcept nogil
    cdef (double, double) discriminant(self) noexcept nogil
    cdef void learn(self, p_const_codes codes, p_const_codes unrelated, int n_columns) noexcept
    cdef void note(self, int kind, double distance) noexcept


cdef double distance_between(p_const_codes first, p_const_codes second, int n_columns) noexcept nogil
