# The leaves of a block of rows in one tree.

from river_gkmodl.boosting.split_nodes cimport SplitNode, bin_of, next_node, p_const_codes

cdef enum:
    BLOCK_ROWS = 4096  # at most
    MOST_SORTED_NODES = 2048
    N_LANES = 16


# Rows go down side by side, so that none waits on memory. All wait for the deepest.
cdef inline void route_by_lanes(const SplitNode* split_nodes, p_const_codes codes, Py_ssize_t stride, int n_rows, unsigned short* leaves) noexcept nogil:
    cdef p_const_codes[N_LANES] rows
    cdef unsigned int[N_LANES] nodes
    cdef unsigned int node, moved = 1
    cdef int lane
    for lane in range(N_LANES):
        rows[lane], nodes[lane] = codes + min(lane, n_rows - 1) * stride, 0
    while moved:
        moved = 0
        for lane in range(N_LANES):
            node = next_node(split_nodes + nodes[lane], rows[lane])
            moved |= node ^ nodes[lane]
            nodes[lane] = node
    for lane in range(min(N_LANES, n_rows)):
        leaves[lane] = nodes[lane]


# Each split node parts its own rows, into the other of two lists. It stays in registers meanwhile.
cdef inline void route_by_sorting(const SplitNode* split_nodes, int n_nodes, p_const_codes codes, Py_ssize_t stride, int n_rows, unsigned short* leaves) noexcept nogil:
    cdef unsigned short[2 * BLOCK_ROWS] lists
    cdef unsigned short[MOST_SORTED_NODES] starts, ends
    cdef size_t k, row, start, end, front, back, side
    cdef int node
    cdef SplitNode split_node
    for k in range(<size_t> n_rows):
        lists[k] = k
    starts[0], ends[0] = 0, n_rows
    for node in range(n_nodes):
        split_node, start, end = split_nodes[node], starts[node], ends[node]
        if split_node.left == node:
            for k in range(start, end):
                leaves[lists[k]] = node
            continue
        front = start + BLOCK_ROWS if end <= BLOCK_ROWS else start - BLOCK_ROWS
        starts[split_node.left], back = front, front + end - start
        ends[split_node.left + 1] = back
        for k in range(start, end):
            row = lists[k]
            side = (split_node.rightward >> bin_of(&split_node, codes + row * stride)) & 1
            lists[front] = lists[back - 1] = row
            front, back = front + 1 - side, back - side
        ends[split_node.left] = starts[split_node.left + 1] = front


cdef inline void route(const SplitNode* split_nodes, int n_nodes, p_const_codes codes, Py_ssize_t stride, int n_rows, unsigned short* leaves) noexcept nogil:
    cdef int group
    if n_nodes <= min(n_rows, MOST_SORTED_NODES):
        route_by_sorting(split_nodes, n_nodes, codes, stride, n_rows, leaves)
    else:
        for group in range((n_rows + N_LANES - 1) // N_LANES):
            route_by_lanes(split_nodes, codes + group * N_LANES * stride, stride, n_rows - group * N_LANES, leaves + group * N_LANES)
