# A loss's sufficient statistics, as summaries and partitions hold them in a row of cells.
# Classes have a cell for the weight of each. Numbers have `Sums`.

from river_gkmodl._util.loops cimport total_of

cdef struct Sums:
    double weight
    double total  # of each number times its weight

ctypedef Sums* p_sums

# A row's target: a class or a number. The other field is 0.
cdef struct Outcome:
    int label
    double w
    double value  # the number's distance from the origin

ctypedef const Outcome* p_outcome

# What a loss makes of the steps on one outcome.
cdef struct Pace:
    double rate_factor
    double bias_unit
    double bias_shift  # added to the gradient of a bias

cdef inline Outcome class_outcome(int label, double w) noexcept nogil:
    return Outcome(label, w, 0.0)

cdef inline Sums* sums_at(const double* cells) noexcept nogil:
    return <Sums*> cells

cdef inline void count_outcome(double* cells, p_outcome outcome, bint is_regression) noexcept nogil:
    if is_regression:
        sums_at(cells).weight += outcome.w
        sums_at(cells).total += outcome.w * outcome.value
    else:
        cells[outcome.label] += outcome.w

cdef inline double weight_of(const double* cells, int n_counts, bint is_regression) noexcept nogil:
    return sums_at(cells).weight if is_regression else total_of(cells, n_counts)

# What comes before those cells in a Greenwald-Khanna tuple.
cdef enum:
    FOCUS  # how much layer 2 wants resolution here, from 1
    BORN  # the tick at which the tuple was made
    DELTA
    LOOSE
    TIE
    TUPLE_HEAD

# And in a category's entry.
cdef enum:
    KEY
    WEIGHT  # with an estimate of what the sketch holds
    ENTRY_HEAD
