cimport cython
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.window.order cimport LabelOrder
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.ballot cimport Ballot
from river_gkmodl.boosting.newton cimport OnlineNewton


@cython.final
cdef class Stack:
    cdef double[5] weights
    cdef double[3] shares
    cdef double[3] leads
    cdef list experts
    cdef OnlineNewton steady
    cdef OnlineNewton calibration
    cdef Doubles residuals
    cdef public double n_rows
    cdef public double round
    cdef public double booster_lead
    cdef public bint is_settled

    cdef void find_weights(self, double continuity, double* weights) noexcept nogil
    cdef int learn(self, Ballot ballot, Loss loss, Statistics statistics, p_outcome outcome, LabelOrder order) except -1
    cdef void note_residuals(self, const double* prediction, Loss loss, Statistics statistics, p_outcome outcome, bint follows_newest) noexcept
    cdef void close_round(self, double longest) noexcept
