cdef enum:
    N_BLOCKS = 16  # of a period


# How a feature moved within one period. The sums are of its distance from its first value.
cdef struct Trend:
    double n_rows
    double first
    double last
    double n_rises
    double n_falls
    double values
    double squares
    double products  # with the row's number
    double n_early  # the categories of the first half
    double[N_BLOCKS] block_sizes
    double[N_BLOCKS] block_sums  # of a number, or of one bit of a category's key
