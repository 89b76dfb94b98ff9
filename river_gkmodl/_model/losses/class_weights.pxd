cimport cython
from river_gkmodl._util.buffers cimport Doubles

# The weights of one class's rows: faded sums of 1, of their logarithms and of those squared, and
# of the weights as they were given and as they were learned.
cdef struct Tally:
    double n_rows
    double logs
    double squared_logs
    double given
    double learned
    double divisor
    double last_row

cdef enum:
    TALLY_SIZE = 7

@cython.final
cdef class ImpliedWeights:
    cdef Doubles buffer
    cdef int n_classes
    cdef public int reference
    cdef public bint is_open
    cdef public bint are_used
    cdef Tally* tally(self, int label) noexcept
    cdef double factor_out(self, int label, double w, double now, double decay, bint are_counts) except -1
    cdef double divisor_for(self, int label) noexcept
    cdef double divisor(self, int label) noexcept
    cpdef double factor(self, int label) noexcept

@cython.final
cdef class ClassWeights:
    cdef dict given
    cdef bint balances
    cdef readonly ImpliedWeights implied
    cdef Doubles weights
    cdef Doubles weighted
    cdef bint are_used(self) noexcept
    cdef const double* find_weights(self, list labels, const double* counts, int n_counts) except NULL
    cdef const double* apply(self, const double* probabilities, list labels, const double* counts, int n_counts) except NULL
