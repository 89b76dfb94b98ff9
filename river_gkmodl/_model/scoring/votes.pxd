# The weights, and the votes that they multiply.

from river_gkmodl._modl.partitions.lookup cimport Lookup
from river_gkmodl._modl.summaries.cells cimport Outcome

# In place of the feature of a voter that has several.
cdef enum:
    JOINT_FEATURES = -1
    RARE_FEATURES = -2

cdef struct Weight:
    double value  # the steady part plus the fast offset
    double steady
    double squared_gradients  # AdaGrad's fading sum for the fast steps
    double recent_steps  # the fading sum of those steps, for the hypergradient
    double steady_squared_gradients

# A source of evidence, where the hottest loops reach it without a reference count.
cdef struct Voter:
    Weight weight
    const double* if_missing  # the evidence of a row that lacks the feature, or NULL
    int n_scores
    int feature
    bint is_monotonic  # its weight never falls below 0

cdef struct Vote:
    Voter* voter
    const double* evidence

# A feature that has earned a partition. Its arrays lie in one block, from `lookup.points` on.
cdef struct Term:
    Lookup lookup
    const double* evidence  # of part 0. Zeros come before it, which part -1 finds
    Voter voter
    const double* counts
    int n_parts  # 0 while it has no partition, and only keeps its weight
    int n_counts
    int missing
    int n_cells
    double fitted_at  # the time of the last row that it counts
    double gain

# A kept row that is being replayed.
cdef struct Draw:
    Outcome outcome
    double time
    double importance
    const double* odds  # how much more often than in the stream each class is drawn, or NULL

ctypedef Term* p_term
ctypedef Draw* p_draw
ctypedef Weight* p_weight
ctypedef Voter* p_voter
ctypedef Vote* p_vote

cdef inline void add_absence(double* absences, p_voter voter, double weight) noexcept:
    cdef int j
    if voter.if_missing != NULL:
        for j in range(voter.n_scores):
            absences[j] += weight * voter.if_missing[j]

# The sum of squared gradients fades towards this, not towards 0. Less lets a weight whose
# gradients have long been tiny jump at its first mistake; more slows down a rare class.
cdef inline double adagrad_floor() noexcept:
    return 0.5
