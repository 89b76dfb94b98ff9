cimport cython
from river_gkmodl._support.buffers cimport Doubles, Ints

@cython.final
cdef class Dice:
    cdef unsigned long long state
    cdef Ints chosen
    cdef Ints taken
    cdef int n_chosen
    cdef double uniform(self) noexcept
    cdef Py_ssize_t below(self, Py_ssize_t n) noexcept
    cdef Py_ssize_t pick(self, Doubles running) noexcept
    cdef int choose(self, int n, int size) except -1

cpdef Doubles running_odds(list log2_odds)
