from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.link cimport Link
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._summaries.summary cimport p_outcome

cdef class IdentityLink(Link):
    cdef int n_scores(self, int n_counts) noexcept
    cdef int weigh(self, Partition partition, double* evidence) except -1
    cdef void leave_out(self, const double* counts, Tally tally, p_outcome outcome, double* evidence) noexcept
    cdef double bias_unit(self, Tally tally) noexcept
    cdef void add_priors(self, Tally tally, double* scores, int n_scores) noexcept
    cdef void normalise_baseline(self, Tally tally, double* scores, int n_scores) noexcept
    cdef void activate(self, const double* scores, double* prediction, int n_scores) noexcept
    cdef void note_error(self, Tally tally, double forecast, p_outcome outcome) noexcept
    cdef void find_errors(self, Tally tally, Ballot ballot, p_outcome outcome) noexcept
    cdef double forecast(self, const double* prediction, p_outcome outcome) noexcept
    cdef double advantage(self, Tally tally, double first, double second, p_outcome outcome) noexcept
    cdef double slope(self, Tally tally, double forecast, p_outcome outcome) noexcept
    cdef double miss(self, Tally tally, double forecast, p_outcome outcome) noexcept

cdef double variance_for(Tally tally, double error) noexcept
