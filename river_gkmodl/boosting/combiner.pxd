cimport cython

from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.objective cimport Objective


cdef enum:
    MOST_WEIGHTS = 48
    MOST_CELLS = 2304  # its square


@cython.final
cdef class Combiner:
    cdef readonly int size
    cdef int signed_place
    cdef double max_bytes
    cdef double design_effect
    cdef Doubles buffer
    cdef double* weights
    cdef double* prior
    cdef double* ridges
    cdef double* gradient
    cdef double* hessian
    cdef Ints scores
    cdef Doubles outcomes
    cdef Doubles scratch
    cdef int n_outputs
    cdef int n_waiting
    cdef public double n_open
    cdef public double n_rows
    cdef public double noise
    cdef public double products
    cdef public double squares

    cdef float* add(self, Objective objective, p_outcome outcome, double w) except NULL
    cdef double serial_correlation(self) noexcept
    cdef void note_errors(self, Objective objective) noexcept
    cdef bint is_due(self) noexcept
    cdef int solve(self, Objective objective, double memory) except -1
    cdef void add_waiting(self, Objective objective, double* gradient, double* hessian) noexcept
    cdef void follow_noise(self, Objective objective) noexcept
    cdef double dispersion(self, Objective objective) noexcept
    cdef double* scores_of(self, int i, const double* weights) noexcept
    cdef double longest_move(self, const double* steps) noexcept
    cdef void find_steps(self, const double* gradient, const double* hessian, double* steps) noexcept
    cdef void move(self, const double* steps, double* gradient, const double* hessian) noexcept
    cdef void fade(self, double factor) noexcept
    cdef void forget(self, int place) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef Py_ssize_t spare_bytes(self) noexcept


cdef void solve_linear(double* matrix, double* values, int size) noexcept
