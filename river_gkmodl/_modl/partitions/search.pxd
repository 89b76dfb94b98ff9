cimport cython
from river_gkmodl._modl.summaries.summary cimport Table
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class IntervalSearch:
    cdef Table table
    cdef bint grouped
    cdef double size
    cdef Ints edges
    cdef int n_atoms
    cdef Ints bounds
    cdef int n_parts
    cdef Ints winners
    cdef Doubles deltas
    cdef double cost(self, int start, int end) noexcept
    cdef double total_cost(self) noexcept
    cdef void join_alike(self) noexcept
    cdef double margin(self) noexcept
    cdef int split_greedily(self) except -1
    cdef double price_of(self, int n_cuts) noexcept
    cdef bint may_hide_cuts(self) noexcept
    cdef int merge_greedily(self) except -1
    cdef void set_delta(self, int atom, double delta) noexcept
    cdef bint improve(self) noexcept
    cdef bint rework(self, int first, int count) noexcept
    cdef void replace(self, int first, int count, int cut) noexcept
    cdef bint carve(self, int part) noexcept
    cdef void write_parts(self) noexcept

cpdef double search_intervals(Table table, bint grouped, int effort) except? -1
cdef double prior_size(Table table, bint grouped) noexcept

cpdef double search_groups(Table table, int effort) except? -1
cpdef double null_cost(Table table, bint grouped) except? -1
cdef int cluster(Table table) except -1
cdef int merge_groups(Table table) except -1
cdef bint move_values(Table table) except -1
cdef int renumber(Table table) except -1
cdef double grouping_cost(Table table) except? -1
cdef int merge_affordably(Table table) except -1

cdef double impurity(Table table, int start, int end) noexcept
cdef int best_cut(Table table, int start, int end, double min_weight) noexcept
cdef int sort_by_share(Table table, int label, double smoothing) except -1
cdef int sort_for_cutting(Table table, double smoothing) except -1
cdef void number_parts(Table table) noexcept
cpdef int cut_by_mdlp(Table table) except -1
cdef bint passes_mdlp(Table table, int start, int cut, int end) noexcept
cdef int count_classes(Table table, int start, int end) noexcept
cdef int cut_as_tree(Table table, int depth) except -1
cdef void grow(Table table, int start, int end, int depth) noexcept
cdef int cut_evenly(Table table, int n_parts) except -1
cdef double shrunk_chi_square(Table table, int start, int cut, int end) noexcept
