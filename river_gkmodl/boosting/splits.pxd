from libc.string cimport memset
from river_gkmodl.boosting.candidates cimport p_candidate


cdef struct Split:
    float gain  # in nats, after its price
    p_candidate candidate
    unsigned long long rightward  # a bit for each slot


# What a search needs to know of a leaf.
cdef struct Search:
    const float* totals
    int width
    float penalty
    float price_factor
    float unsplit  # the merit of the leaf as it is


cdef Split best_split(const float* histogram, p_candidate candidates, int n_candidates, Search search) noexcept
cdef void cut_number(const float* cells, p_candidate candidate, Search* search, Split* best) noexcept
cdef void group_values(const float* cells, p_candidate candidate, Search* search, Split* best) noexcept
cdef float scan(const float* cells, int n_cells, int sign, float to_beat, Search* search, int* n_left) noexcept
cdef bint is_right_heavier(const float* cells, int n_left, Search* search) noexcept


# Twice the loss that Newton's steps save on both sides. The total Hessian has one penalty in it.
cdef inline float merit_of(float left_g, float left_h, float g, float h, float penalty) noexcept:
    cdef float right_g = g - left_g, right_h = h - left_h
    left_h += penalty
    return (left_g * left_g * right_h + right_g * right_g * left_h) / (left_h * right_h)


# The sums of the cells up to each, and then zeros.
cdef inline void running_sums(const float* cells, float* sums, int size, int width) noexcept:
    cdef float a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t k
    if width == 2:
        for k in range(size):
            a, b = a + cells[2 * k], b + cells[2 * k + 1]
            sums[2 * k], sums[2 * k + 1] = a, b
        memset(sums + 2 * size, 0, 24)
    else:
        for k in range(size):
            a, b, c, d = a + cells[4 * k], b + cells[4 * k + 1], c + cells[4 * k + 2], d + cells[4 * k + 3]
            sums[4 * k], sums[4 * k + 1], sums[4 * k + 2], sums[4 * k + 3] = a, b, c, d
        memset(sums + 4 * size, 0, 48)
