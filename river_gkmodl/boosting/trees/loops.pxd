# The innermost loops of boosting, written so that the compiler vectorises them.

from libc.string cimport memset

# Twice the loss that Newton's steps save on both sides. The total Hessian has one penalty in it.
cdef inline float gain_of(float left_g, float left_h, float g, float h, float penalty) noexcept nogil:
    cdef float right_g = g - left_g, right_h = h - left_h
    left_h += penalty
    return (left_g * left_g * right_h + right_g * right_g * left_h) / (left_h * right_h)


# The sums of the cells up to each, and then zeros.
cdef inline void running_sums(const float* cells, float* sums, int size, int width) noexcept nogil:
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

# The cell is copied first, so that the compiler adds it in one vector instruction.
cdef inline void add_pairs(float* histogram, const unsigned short* slot, const unsigned short* end, const float* cell) noexcept nogil:
    cdef float gradient = cell[0], hessian = cell[1]
    cdef float* target
    while slot < end:
        target = histogram + 2 * <size_t> slot[0]
        target[0], target[1] = target[0] + gradient, target[1] + hessian
        slot += 1


cdef inline void add_fours(float* histogram, const unsigned short* slot, const unsigned short* end, const float* cell) noexcept nogil:
    cdef float a = cell[0], b = cell[1], c = cell[2], d = cell[3]
    cdef float* target
    while slot < end:
        target = histogram + 4 * <size_t> slot[0]
        target[0], target[1], target[2], target[3] = target[0] + a, target[1] + b, target[2] + c, target[3] + d
        slot += 1
