from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._summaries.summary cimport p_outcome

cdef class Link:
    cdef double smoothing
    cdef readonly bint is_numeric
    cdef double bias_unit(self, Tally tally) noexcept
    cdef void note_error(self, Tally tally, double forecast, p_outcome outcome) noexcept
    cdef int n_scores(self, int n_counts) noexcept
    cdef int weigh(self, Partition partition, double* evidence) except -1
    cdef void weigh_part(self, const double* counts, const double* shares, int n_counts, double* evidence) noexcept
    cdef double vote_scale(self, Tally tally, int n_columns) noexcept
    cdef void add_priors(self, Tally tally, double* scores, int n_scores) noexcept
    cdef void normalise_baseline(self, Tally tally, double* scores, int n_scores) noexcept
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept
    cdef void leave_out(self, const double* counts, Tally tally, p_outcome outcome, double* evidence) noexcept
    cdef double imagined_rows(self, Tally tally, int label) noexcept
    cdef void find_errors(self, Tally tally, Ballot ballot, p_outcome outcome) noexcept
    cdef double forecast(self, const double* prediction, p_outcome outcome) noexcept
    cdef double advantage(self, Tally tally, double first, double second, p_outcome outcome) noexcept
    cdef double slope(self, Tally tally, double forecast, p_outcome outcome) noexcept
    cdef double miss(self, Tally tally, double forecast, p_outcome outcome) noexcept

cdef class PetLink(Link):
    cdef void weigh_part(self, const double* counts, const double* shares, int n_counts, double* evidence) noexcept
    cdef double imagined_rows(self, Tally tally, int label) noexcept
    cdef void find_ratios(self, const double* counts, const double* shares, int n_counts, double* ratios) noexcept

cdef class AverageLink(PetLink):
    cdef void weigh_part(self, const double* counts, const double* shares, int n_counts, double* evidence) noexcept
    cdef double vote_scale(self, Tally tally, int n_columns) noexcept
    cdef void add_priors(self, Tally tally, double* scores, int n_scores) noexcept
    cdef void normalise_baseline(self, Tally tally, double* scores, int n_scores) noexcept
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept

cdef void normalise(double* values, int size) noexcept
