cimport cython
from river_gkmodl._summaries.table cimport Table
from river_gkmodl._support.buffers cimport Doubles, Ints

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

cdef double chi_square(Table table, int start, int end) noexcept
cdef bint are_alike(Table table, int start, int i) noexcept
cpdef double search_intervals(Table table, bint grouped, int effort) except? -1
cdef double squares_between(Table table, int start, int end) noexcept
cdef double prior_size(Table table, bint grouped) noexcept
