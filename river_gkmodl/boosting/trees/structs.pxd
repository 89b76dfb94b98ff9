# The plain records of a tree that is being grown.

from river_gkmodl.boosting.split_nodes cimport N_BINS, SplitNode

cdef enum:
    AT_A_TIME = 128  # members, whose records stay in the nearest cache

# A column or a pair of columns that a tree may split on. Its bins share `n_slots` cells of a
# histogram, from `start` on. Slot 0 is for a missing value.
cdef struct Candidate:
    SplitNode split_node
    int start
    int n_slots
    int usual_slot  # or -1. Its rows are not counted, as it has what the other slots lack
    int sign  # of a monotonic constraint, or 0
    bint is_nominal
    float split_penalty  # the nats that name it and a cut
    unsigned char[N_BINS] slots
    # For one column, twice each code's cell, plus 1 if it is counted. For a pair, each bin's cell.
    unsigned short[256] by_code

ctypedef Candidate* p_candidate

# A row of a subsample.
cdef struct Member:
    int row  # in the store
    int place  # of its record

# What a member adds to a histogram. Its slots go on beyond the end.
cdef struct Record:
    float[4] cell  # a gradient and a Hessian, for one output or two
    unsigned short n_slots
    unsigned short[1] slots

cdef struct Split:
    float gain  # in nats, after its penalty
    p_candidate candidate
    unsigned long long rightward  # a bit for each slot


# What a search needs to know of a leaf.
cdef struct Search:
    const float* totals
    int width
    float penalty
    float penalty_factor
    float unsplit  # the gain of the leaf as it is

# A node of the tree that is being grown. Its members lie from `start` to `end`.
cdef struct LeafCandidate:
    SplitNode split_node
    Split split
    float* histogram
    float[4] totals
    int start
    int end
    int sign
    int depth
