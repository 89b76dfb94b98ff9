# What the learned values of a feature say of its zeros.
cdef enum:
    POSITIVE  # all were above 0
    COUNTS  # so too, and one was 1
    AS_GIVEN  # nothing is known: a sparse column's zeros are absent, and all others are values
    VALUE  # one was 0 or less
    ABSENT  # they came from a sparse column


cdef struct Record:
    double meaning
    double n_rows
