cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.columns cimport Column
from river_gkmodl.boosting.forks cimport N_BINS, Fork, p_fork


# A column or a pair of columns that a tree may split on. Its bins share `n_slots` cells of a
# histogram, from `start` on. Slot 0 is for a missing value.
cdef struct Candidate:
    Fork fork
    int start
    int n_slots
    int usual_slot  # or -1. Its rows are not counted, as it has what the other slots lack
    int sign  # of a monotonic constraint, or 0
    bint is_nominal
    float price  # the nats that name it and a cut
    unsigned char[N_BINS] slots
    # For one column, twice each code's cell, plus 1 if it is counted. For a pair, each bin's cell.
    unsigned short[256] by_code

ctypedef Candidate* p_candidate


@cython.final
cdef class Candidates:
    cdef Doubles buffer
    cdef p_candidate items
    cdef int size
    cdef int n_single  # these come before the pairs
    cdef int n_slots
    cdef Sampler chance

    cdef int draw(self, list columns, dict signs, list trees, int most_slots) except -1
    cdef p_fork recent_fork(self, list trees) noexcept
    cdef int below(self, int bound) noexcept
    cdef int draw_pairs(self, list columns, const int* paired, int n_paired, list trees, double price) except -1
    cdef p_candidate add(self, int first, int second, int flip, double price) noexcept
    cdef void add_column(self, int c, Column column, int sign, double price) noexcept
    cdef void give_slots(self, p_candidate candidate, unsigned long long bins) noexcept
