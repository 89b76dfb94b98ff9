from river_gkmodl._summaries.table cimport Table
from river_gkmodl._support.buffers cimport Ints

cdef double impurity(Table table, int start, int end, bint gini) noexcept
cdef int best_cut(Table table, int start, int end, bint gini, double min_weight) noexcept
cdef int sort_by_share(Table table, int label, double smoothing) except -1
cdef int sort_for_cutting(Table table, bint gini, double smoothing) except -1
cdef void number_parts(Table table) noexcept
cpdef int cut_by_mdlp(Table table) except -1
cdef bint passes_mdlp(Table table, int start, int cut, int end) noexcept
cdef int count_classes(Table table, int start, int end) noexcept
cdef int cut_as_tree(Table table, int depth, double min_weight) except -1
cdef void grow(Table table, int start, int end, int depth, double min_weight) noexcept
cdef int cut_evenly(Table table, int n_parts) except -1
