cimport cython
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.objective cimport Slopes

cdef enum:
    MOST_WEIGHTS = 48
    MOST_CELLS = 2304  # its square

@cython.final
cdef class OnlineNewton:
    cdef int size
    cdef int signed_place
    cdef Doubles buffer
    cdef double* weights
    cdef double* gradient
    cdef double* hessian

    cdef void add_votes(self, const double* votes, int n_outputs, double* scores) noexcept nogil
    cdef void count(self, const double* votes, Slopes slopes, double w, double memory) noexcept
    cdef void move(self, double longest) noexcept
    cdef void solve(self, const int* free, int n_free, double* steps) noexcept
    cdef void forget(self, int place) noexcept
