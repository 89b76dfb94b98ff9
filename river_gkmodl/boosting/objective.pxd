cimport cython
from river_gkmodl._model.losses.loss cimport Loss, Scored
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.noise_profile cimport NoiseProfile

# A loss's derivatives at one row, by output and per `unit` of the scores.
cdef struct Derivatives:
    const float* gradients
    const float* hessians
    int n_outputs
    double unit

@cython.final
cdef class Objective:
    cdef readonly Loss loss
    cdef readonly Statistics statistics
    cdef public double noise
    cdef readonly NoiseProfile profile
    cdef public double lowest
    cdef public double centre
    cdef int n_scores
    cdef int n_outputs
    cdef Doubles buffer

    cpdef int widen(self, int n_scores) except -1
    cdef double error_size(self) noexcept
    cdef double unit(self) noexcept
    cdef double shift(self) noexcept nogil
    cdef double span(self) noexcept nogil
    cdef void add_priors(self, double* scores) noexcept nogil
    cdef void note_noise(self, p_outcome outcome, double square, double w, double step) noexcept
    cdef double follow_noise(self, double lowest) noexcept
    cdef void differentiate(self, Scored rows, float* cells) noexcept nogil
    cdef void predict(self, const double* scores, double* prediction) noexcept nogil
    cdef void to_outputs(self, double* scores, double* outputs) noexcept nogil
    cdef double squared_error(self, const double* scores, p_outcome outcome) noexcept
    cdef Derivatives derivatives_at(self, const double* scores, double target) noexcept
    cdef Derivatives safe_derivatives_at(self, const double* scores, p_outcome outcome) noexcept


# A softmax does not see what a score adds to all classes. This is that part of it.
cdef inline double centre_of(const double* scores, Derivatives derivatives) noexcept:
    cdef double total = 0, weight = 1e-30
    cdef int j
    for j in range(derivatives.n_outputs if derivatives.n_outputs > 1 else 0):
        total, weight = total + scores[j] * derivatives.hessians[j], weight + derivatives.hessians[j]
    return total / weight
