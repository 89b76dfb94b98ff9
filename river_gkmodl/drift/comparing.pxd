from river_gkmodl._modl.summaries.categories cimport Categories
from river_gkmodl._modl.summaries.quantiles cimport Quantiles
from river_gkmodl._util.buffers cimport Doubles


cdef int compare_numbers(Quantiles result, Quantiles first, Quantiles second, int n_bins) except -1
cdef int compare_categories(Categories result, Categories first, Categories second, bint is_id) except -1
cdef Doubles taut_string(Doubles xs, Doubles lows, Doubles highs, int n)
