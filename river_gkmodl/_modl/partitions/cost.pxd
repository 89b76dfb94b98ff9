cimport cython
from river_gkmodl._modl.summaries.summary cimport Criterion, Table

@cython.no_gc
cdef class Multinomial(Criterion):
    cdef double cost(self, const double* first, const double* second, double sign) noexcept
    cdef double impurity(self, const double* low, const double* high, double weight) noexcept
    cdef double unevenness(self, Table table, int start, int end) noexcept
    cdef bint are_alike(self, Table table, int start, int i) noexcept
    cdef double n_positions(self, Table table) noexcept

@cython.no_gc
cdef class Gaussian(Criterion):
    cdef double precision
    cdef double mean
    cdef Criterion centred(self, const double* totals)
    cdef double cost(self, const double* first, const double* second, double sign) noexcept
    cdef double impurity(self, const double* low, const double* high, double weight) noexcept
    cdef double unevenness(self, Table table, int start, int end) noexcept
    cdef double whole_cost(self, const double* population) noexcept
    cdef void find_absent(self, const double* population, const double* present, double* absent) noexcept
    cdef bint prefers_slopes(self, Table steps, Table slopes) except -1

@cython.no_gc
cdef class Poisson(Gaussian):
    cdef Criterion centred(self, const double* totals)
    cdef double cost(self, const double* first, const double* second, double sign) noexcept
    cdef double impurity(self, const double* low, const double* high, double weight) noexcept

cdef Poisson poisson(double precision, double mean)
cdef double half_deviance(double seen, double expected) noexcept
cdef Multinomial multinomial(int n_counts, int n_classes)
cdef Gaussian gaussian(double precision, double mean)
cdef void tabulate() noexcept
cdef double compute_log_factorial(double n) noexcept
cdef double part_cost(const double* counts, Criterion criterion) noexcept
cdef double mean_price(double weight) noexcept
cdef double prior_cost(double size, int n_parts, bint grouped) noexcept
cdef double log_groupings(double n_values, int n_groups) noexcept
cdef int cheapest_size(const double* likelihoods, int most, double size, bint grouped) noexcept
cdef Criterion class_criterion(const double* counts, int n_counts)
