# The innermost loops of boosting, written so that the compiler vectorises them.

from libc.string cimport memcpy, memset
from river_gkmodl.boosting.trees.structs cimport Record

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
cdef inline void add_cell(float* histogram, const Record* record, int width) noexcept nogil:
    cdef float[4] cell
    cdef const unsigned short* slot = &record.slots[0]
    cdef const unsigned short* end = slot + record.n_slots
    cdef int k
    memcpy(cell, record.cell, 16)
    while slot + 4 <= end:
        for k in range(4):
            add_lanes(histogram + width * <size_t> slot[k], cell, width)
        slot += 4
    while slot < end:
        add_lanes(histogram + width * <size_t> slot[0], cell, width)
        slot += 1


cdef inline void add_lanes(float* target, const float* cell, int width) noexcept nogil:
    if width == 2:
        target[0], target[1] = target[0] + cell[0], target[1] + cell[1]
    else:
        target[0], target[1], target[2], target[3] = target[0] + cell[0], target[1] + cell[1], target[2] + cell[2], target[3] + cell[3]
