# The members whose scores boosting adds up. The first three serve rows at any horizon.
cdef enum:
    TREE  # without its fast offsets
    BOOSTER
    INTERCEPT
    OFFSETS  # what the tree's fast offsets add
    LEVELS  # the first of them
    N_LASTING = 3
    N_KEYS = 21
    N_LEVELS = 42  # a short and a long memory for each key
    N_MEMBERS = 46
