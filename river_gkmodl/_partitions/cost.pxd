from river_gkmodl._summaries.table cimport p_code

cdef enum:
    N_TABULATED = 4096

cdef double log_factorials[N_TABULATED]
cdef double mean_prices[N_TABULATED]

cdef void tabulate() noexcept
cdef double log_factorial(double n) noexcept
cdef double compute_log_factorial(double n) noexcept
cdef double part_cost(const double* counts, p_code code) noexcept
cdef double span_cost(const double* low, const double* high, p_code code) noexcept
cdef double joint_cost(const double* first, const double* second, double sign, p_code code) noexcept
cdef double mean_price(double weight) noexcept
cdef double gaussian_cost(double weight, double total, p_code code) noexcept
cdef double spread_cost(double total, int n_classes) noexcept
cdef double prior_cost(double size, int n_parts, bint grouped) noexcept
cdef double log_groupings(double n_values, int n_groups) noexcept
cdef int cheapest_size(const double* likelihoods, int most, double size, bint grouped) noexcept
