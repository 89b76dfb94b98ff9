from river_gkmodl.boosting.split_nodes cimport SplitNode, p_codes, p_const_codes

cdef enum:
    BLOCK_ROWS = 4096  # at most
    N_GROUPS = 256  # as many as a byte can name

# The codes of some rows, column by column.
cdef struct Block:
    p_const_codes codes
    Py_ssize_t stride  # from one column to the next
    int n_rows

cdef void route(const SplitNode* split_nodes, const float* shares, Block block, unsigned short* leaves) noexcept nogil
cdef void sweep(const SplitNode* split_node, Block block, p_codes groups, unsigned char old, unsigned char step) noexcept nogil
cdef void walk(const SplitNode* split_nodes, Block block, unsigned short* leaves, unsigned short* rows, Py_ssize_t n_left) noexcept nogil
