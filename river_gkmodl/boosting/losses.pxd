from river_gkmodl._model.losses.loss cimport PoissonLoss, Scored, SquaredLoss
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._modl.summaries.cells cimport p_outcome

cdef enum:
    N_POWERS = 11


cdef class TweedieLoss(PoissonLoss):
    cdef public double n_rows
    cdef public double log_rate
    cdef public double mean
    cdef double[N_POWERS] dispersions

    cdef void differentiate(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef double squared_error(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef void note_unseen(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef double advantage(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept


cdef class AbsoluteLoss(SquaredLoss):
    cdef void differentiate(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef double squared_error(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef double unit_for(self, Statistics statistics, double noise) noexcept
    cdef double advantage(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept
