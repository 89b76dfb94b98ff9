from river_gkmodl.boosting.split_nodes cimport p_split_node
from river_gkmodl.boosting.trees.ensemble cimport Ensemble
from river_gkmodl.boosting.trees.routing cimport Block

# Four doubles that arithmetic treats as one, where the compiler has such a type. It does not
# vectorise loops as short as those over a quadrature's points by itself.
cdef extern from *:
    """
    #ifdef __GNUC__
    typedef double Lanes __attribute__((vector_size(32), aligned(8), may_alias));
    #else
    typedef double Lanes;
    #endif
    #define PER_FOUR ((int) (32 / sizeof(Lanes)))
    """
    ctypedef double Lanes
    const int PER_FOUR

ctypedef Lanes* p_lanes

cdef enum:
    MOST_POINTS = 16  # of the quadrature, which is then exact for 16 split nodes on two columns each
    N_TABULATED = 64  # so many cells for each of 4, 8, 12 and 16 points
    MOST_ROWS = 32  # that go through a tree together

# What the path so far says of one feature: which rows meet its conditions, and which share of all
# rows does. `pull` and `inverse` are of a row that does, and have a cell for each point.
cdef struct Conditions:
    unsigned int met  # a bit for each row
    double share
    p_lanes inverse
    p_lanes pull

# Some rows' way through one tree.
cdef struct Walk:
    p_split_node split_nodes
    const float* values
    const float* shares
    Block block
    const int* players  # by column
    Conditions* conditions  # by player
    p_lanes credits  # by player, row and output, in four parts
    Py_ssize_t n_outputs
    Py_ssize_t width  # of this tree
    double weight
    Py_ssize_t size  # the lanes that the points take
    p_lanes points
    p_lanes point_weights
    p_lanes unmet_pull
    double* expected

cdef int credit_trees(Ensemble ensemble, Block block, const int* players, int n_players, int n_outputs, double* credits) except -1
cdef void credit_tree(Walk* walk, void* tree, p_lanes certain, p_lanes scratch) noexcept nogil
cdef void visit(Walk* walk, int node, p_lanes paths, double cover, p_lanes below, p_lanes scratch) noexcept nogil
