from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.summaries.cells cimport Pace, Sums, p_outcome
from river_gkmodl._modl.summaries.summary cimport Criterion

# Rows whose scores, in `unit`s, add to those of the model that knows no feature. Two classes have
# one output, that of the second. Each weight is multiplied by `evidence`, and counts as 0 if it is
# negative. `noise` is the model's mean `squared_error`.
cdef struct Scored:
    const float* scores
    const double* targets
    const float* weights
    Py_ssize_t n_rows
    Py_ssize_t n_outputs
    double unit
    double noise
    float evidence

cdef class Loss:
    cdef public double smoothing
    cdef readonly bint is_regression
    cdef readonly bint is_on_log_scale
    cdef readonly bint needs_intercept
    cdef readonly bint has_one_noise
    cdef readonly str link_name
    cdef readonly double leaf_penalty
    cdef readonly double longest_step
    cdef public double power
    cdef void note_unseen(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef void differentiate(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef double squared_error(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef double unit_for(self, Statistics statistics, double noise) noexcept
    cpdef double shift_for(self, double weight, double total, double predicted) except? -1
    cdef Statistics new_statistics(self)
    cdef Criterion criterion(self, Statistics statistics)
    cdef double split_price(self, Statistics statistics) noexcept
    cdef int n_scores(self, int n_counts) noexcept
    cdef int weigh(self, Partition partition, double* evidence) except -1
    cdef void leave_out(self, const double* counts, Statistics statistics, p_outcome outcome, double* evidence) noexcept
    cdef double vote_scale(self, int n_features) noexcept nogil
    cdef double bias_unit(self, Statistics statistics) noexcept nogil
    cdef void add_priors(self, Statistics statistics, double* scores, int n_scores) noexcept nogil
    cdef void normalise_baseline(self, Statistics statistics, double* scores, int n_scores) noexcept
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept nogil
    cdef void link(self, const double* prediction, double* scores, int n_scores) noexcept nogil
    cdef void centre(self, double* scores, int n_scores) noexcept
    cdef Pace gradient(self, Statistics statistics, const double* prediction, p_outcome outcome, double* errors) noexcept
    cdef double forecast(self, const double* prediction, p_outcome outcome) noexcept
    cdef double advantage(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept
    cdef double slope(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef double bounded_loss(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef void note_error(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef void inherit(self, Statistics statistics, Statistics parent) noexcept
    cdef bint weigh_weakly(self, Statistics statistics, p_outcome left_out, double* cells) noexcept nogil
    cdef double lead(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept
    cdef void note_row(self, bint is_repeat, double n_rows) noexcept

cdef class SoftmaxLoss(Loss):
    cdef void differentiate(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef void differentiate_many(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef double squared_error(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef Statistics new_statistics(self)
    cdef Criterion criterion(self, Statistics statistics)
    cdef double split_price(self, Statistics statistics) noexcept
    cdef int weigh(self, Partition partition, double* evidence) except -1
    cdef void weigh_part(self, const double* counts, const double* shares, int n_counts, double* evidence) noexcept
    cdef void leave_out(self, const double* counts, Statistics statistics, p_outcome outcome, double* evidence) noexcept
    cdef double imagined_rows(self, Statistics statistics, int label) noexcept
    cdef void add_priors(self, Statistics statistics, double* scores, int n_scores) noexcept nogil
    cdef void normalise_baseline(self, Statistics statistics, double* scores, int n_scores) noexcept
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept nogil
    cdef void link(self, const double* prediction, double* scores, int n_scores) noexcept nogil
    cdef void centre(self, double* scores, int n_scores) noexcept
    cdef Pace gradient(self, Statistics statistics, const double* prediction, p_outcome outcome, double* errors) noexcept
    cdef double forecast(self, const double* prediction, p_outcome outcome) noexcept
    cdef double advantage(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept
    cdef double slope(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef double bounded_loss(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef bint weigh_weakly(self, Statistics statistics, p_outcome left_out, double* cells) noexcept nogil

cdef class PetLoss(SoftmaxLoss):
    cdef void weigh_part(self, const double* counts, const double* shares, int n_counts, double* evidence) noexcept
    cdef double imagined_rows(self, Statistics statistics, int label) noexcept
    cdef void find_ratios(self, const double* counts, const double* shares, int n_counts, double* ratios) noexcept

cdef class AverageLoss(PetLoss):
    cdef void weigh_part(self, const double* counts, const double* shares, int n_counts, double* evidence) noexcept
    cdef double vote_scale(self, int n_features) noexcept nogil
    cdef void add_priors(self, Statistics statistics, double* scores, int n_scores) noexcept nogil
    cdef void normalise_baseline(self, Statistics statistics, double* scores, int n_scores) noexcept
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept nogil

cdef class SquaredLoss(Loss):
    cdef void differentiate(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef double squared_error(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef double unit_for(self, Statistics statistics, double noise) noexcept
    cdef public double repetition
    cdef void note_row(self, bint is_repeat, double n_rows) noexcept
    cdef Statistics new_statistics(self)
    cdef Criterion criterion(self, Statistics statistics)
    cdef double split_price(self, Statistics statistics) noexcept
    cdef int n_scores(self, int n_counts) noexcept
    cdef int weigh(self, Partition partition, double* evidence) except -1
    cdef void leave_out(self, const double* counts, Statistics statistics, p_outcome outcome, double* evidence) noexcept
    cdef double bias_unit(self, Statistics statistics) noexcept nogil
    cdef void add_priors(self, Statistics statistics, double* scores, int n_scores) noexcept nogil
    cdef void note_error(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef void inherit(self, Statistics statistics, Statistics parent) noexcept
    cdef Pace gradient(self, Statistics statistics, const double* prediction, p_outcome outcome, double* errors) noexcept
    cdef double advantage(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept
    cdef double slope(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef double bounded_loss(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef bint weigh_weakly(self, Statistics statistics, p_outcome left_out, double* cells) noexcept nogil
    cdef double lead(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept

cdef class PoissonLoss(SquaredLoss):
    cdef void differentiate(self, Statistics statistics, Scored rows, float* cells) noexcept nogil
    cdef double squared_error(self, Statistics statistics, const double* prediction, p_outcome outcome) noexcept
    cdef double unit_for(self, Statistics statistics, double noise) noexcept
    cpdef double shift_for(self, double weight, double total, double predicted) except? -1
    cdef Pace gradient(self, Statistics statistics, const double* prediction, p_outcome outcome, double* errors) noexcept
    cdef double advantage(self, Statistics statistics, double first, double second, p_outcome outcome) noexcept
    cdef double slope(self, Statistics statistics, double forecast, p_outcome outcome) noexcept
    cdef double imagined(self, double weight) noexcept
    cdef Criterion criterion(self, Statistics statistics)
    cdef int weigh(self, Partition partition, double* evidence) except -1
    cdef void leave_out(self, const double* counts, Statistics statistics, p_outcome outcome, double* evidence) noexcept
    cdef bint weigh_weakly(self, Statistics statistics, p_outcome left_out, double* cells) noexcept nogil
    cdef double bias_unit(self, Statistics statistics) noexcept nogil
    cdef void add_priors(self, Statistics statistics, double* scores, int n_scores) noexcept nogil
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept nogil
    cdef void link(self, const double* prediction, double* scores, int n_scores) noexcept nogil

cdef double log_rate(Sums sums, double mean, double imagined) noexcept nogil
cdef double precision_at(Statistics statistics, double rate) noexcept
cdef double pearson_factor(Statistics statistics, double rate) noexcept
cdef Sums sum_of_parts(Partition partition) noexcept
cdef double clipped(Statistics statistics, double error) noexcept
cdef double robust(Statistics statistics, double error) noexcept
cdef void normalise(double* values, int size) noexcept nogil
cdef double variance_for(Statistics statistics, double error) noexcept
cdef Sums without(Sums sums, p_outcome left_out) noexcept nogil
