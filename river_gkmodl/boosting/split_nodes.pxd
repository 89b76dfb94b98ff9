# A boosted tree's node, and how a row of one-byte codes goes through it.

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from river_gkmodl._util.loops cimport first_bit

ctypedef unsigned char* p_codes
ctypedef const unsigned char* p_const_codes

cdef enum:
    MISSING = 0
    LOWEST_CODE = 4  # so that a missing value has bin 0 to itself
    HIGHEST_CODE = 251  # so that 255 less a code is a code
    N_BINS = 64
    MOST_COLUMNS = 1024
    MOST_LEVELS = 30  # of a tree that is loaded


# It reads the sum or the difference of two columns, or one column twice, in 64 bins. Each tree
# shifts its bins by another offset, so the trees together can cut between any two codes.
# A leaf leads to itself, so a descent needs no branch.
cdef struct SplitNode:
    unsigned long long rightward  # a bit for each bin
    unsigned short first
    unsigned short second
    unsigned short left  # the right child comes next
    unsigned char offset
    unsigned char flip  # 255 for a difference, and else 0

ctypedef SplitNode* p_split_node


# A row's codes are `stride` apart.
cdef inline unsigned int bin_of(const SplitNode* split_node, p_const_codes codes, Py_ssize_t stride) noexcept nogil:
    return ((codes[split_node.first * stride] + (codes[split_node.second * stride] ^ split_node.flip) + split_node.offset) >> 3) & 63


cdef inline unsigned int goes_right(const SplitNode* split_node, p_const_codes codes, Py_ssize_t stride) noexcept nogil:
    return (split_node.rightward >> bin_of(split_node, codes, stride)) & 1


cdef inline unsigned int next_node(const SplitNode* split_node, p_const_codes codes, Py_ssize_t stride) noexcept nogil:
    return split_node.left + goes_right(split_node, codes, stride)


# Of a split node on numbers: the lowest sum of two codes that goes right.
cdef inline int lowest_sum(const SplitNode* split_node) noexcept nogil:
    return 8 * first_bit(split_node.rightward & ~1ULL) - split_node.offset


# It runs no Python code, in which a Ctrl-C could stop a row halfway.
cdef inline void* address_of(object array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void* cells = view.buf
    PyBuffer_Release(&view)
    return cells


# Of a split node on one number: the lowest code that goes right. The split node reads each code twice over.
cdef inline int threshold_of(const SplitNode* split_node) noexcept nogil:
    return min((lowest_sum(split_node) + 1) >> 1, 255)


cdef inline void set_threshold(SplitNode* split_node, int code) noexcept nogil:
    split_node.offset = -2 * code & 7
    cdef int first_bin = (2 * code + split_node.offset) >> 3
    split_node.rightward = (split_node.rightward & 1) | (~0ULL << first_bin if first_bin < N_BINS else 0)
