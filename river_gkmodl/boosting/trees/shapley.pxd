from river_gkmodl.boosting.split_nodes cimport p_const_codes, p_split_node
from river_gkmodl.boosting.trees.ensemble cimport Ensemble

cdef enum:
    MOST_POINTS = 14  # of the quadrature, which is then exact for 14 split nodes on two columns each
    N_TABULATED = 210  # so many cells for each size of quadrature from 0 on

# What the path so far says of one feature: whether the row meets its conditions, and which share of
# all rows does. `pull` and `inverse` have a cell for each point.
cdef struct Conditions:
    double met
    double share
    const double* inverse
    const double* pull

# One row's way through one tree.
cdef struct Walk:
    p_split_node split_nodes
    const float* values
    const float* shares
    p_const_codes codes
    const int* players  # by column
    Conditions* conditions  # by player
    double* credits  # by player and output
    Py_ssize_t n_outputs
    Py_ssize_t width  # of this tree
    double weight
    int n_points
    const double* points
    const double* point_weights
    double* expected

cdef Py_ssize_t scratch_size(int n_players, int n_outputs) noexcept nogil
cdef void credit_trees(Ensemble ensemble, p_const_codes codes, const int* players, int n_players, int n_outputs, double* credits, double* scratch) noexcept nogil
cdef void visit(Walk* walk, int node, const double* path, double cover, double* below, double* scratch) noexcept nogil
cdef void follow_single(Walk* walk, int node, int side, const double* path, double cover, double* below, double* scratch) noexcept nogil
cdef void follow_pair(Walk* walk, int node, int side, const double* path, double cover, double* below, double* scratch) noexcept nogil
cdef void pay(Walk* walk, int player, const double* pull, const double* sums) noexcept nogil
cdef double share_right(p_split_node split_node, int known) noexcept nogil
