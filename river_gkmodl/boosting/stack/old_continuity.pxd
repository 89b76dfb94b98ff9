cimport cython
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.forks cimport p_const_codes
from river_gkmodl.boosting.stack.ballot cimport Ballot
from river_gkmodl.boosting.stack.stack cimport Stack


@cython.final
cdef class OldContinuity:
    cdef Doubles last_codes
    cdef Doubles residuals
    cdef public double slope
    cdef public double intercept
    cdef public bint is_sorted

    cdef void weigh(self, p_const_codes codes, Stack stack, Ballot ballot, double* weights) noexcept nogil
