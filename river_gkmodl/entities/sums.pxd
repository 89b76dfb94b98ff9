from river_gkmodl.entities.pool cimport p_series


# What a series sums up. A version's first cells are what its instant adds, and the others the sums.
cpdef enum Family:
    ACTIVITY
    VISITS  # only the count of ACTIVITY
    NUMBER
    LABELS
    LATEST  # LABELS without those that fade with time
    MEAN
    RATING

cdef enum:
    N_SPANS = 4
    # The cells of a version. Each family has those of its first few.
    ADDED = 0  # rows at this instant
    COUNT = 1
    AGE = 2  # since the first instant
    FADED_COUNTS = 3
    TOTAL = 2  # of the values at this instant
    USUAL = 3
    SHORT = 4  # the mean of about 3 values
    SIZE = 5  # of a number, on average
    LONG = 5  # the mean of about 12 labels
    LABEL_AGE = 6
    FADED_LABELS = 7  # a weight and a mean for each span
    ERRORS = 2  # of a rating at this instant, and then the ratings, at two rates
    RATINGS = 4


cdef struct Rules:
    # A positive span is a time, and a negative one a multiple of the series' own mean gap.
    double[N_SPANS] activity_spans
    double[N_SPANS] label_spans
    double unit  # of the times in the cells and in the features
    double least_precision  # of a rating
    double[2] most_precisions
    double n_rated


cdef int width_of(int family) noexcept
cdef double decay(double span, double elapsed, double age, double count) noexcept
cdef void add_instant(int family, const Rules* rules, const float* before, double elapsed, float* cells) noexcept
cdef const float* sums_of(p_series series, int version, int family, const Rules* rules) noexcept
cdef int count_known(p_series series, double time, double delay) noexcept
