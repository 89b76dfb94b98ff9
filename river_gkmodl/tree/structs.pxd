# The plain records of a tree.

cdef struct Axis:
    double centre
    double unit
    double low  # values are clipped to these
    double high

# A node with a model on a row's path. The node and its scores are borrowed.
cdef struct Step:
    void* node
    void* scored
    double own_share  # of the node's model, against the subtree below
    double share  # of the node's model in the whole prediction
    double own_forecast
    double forecast  # of the node blended with its subtree

# What a regressor expects of a row.
cdef struct Forecast:
    double prediction
    double typical  # the error that the models on the path have lately made
    double contrast  # ln of the error on the path over the root's, less its usual value
    double scale  # that, corrected for the row's features
    int band

cdef enum:
    N_BANDS = 6
