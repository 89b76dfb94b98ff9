# Finding a value's part. It is here to be compiled into its callers.

from river_gkmodl._util.loops cimport count_below

# A partition's arrays. A hot loop keeps a copy, which saves following three objects to them.
cdef struct Lookup:
    const double* points
    const int* groups  # NULL for intervals
    int n_points
    int other

# The part of a value that is not missing, or -1.
cdef inline int look_up(const Lookup* lookup, double value) noexcept nogil:
    cdef int i = count_below(lookup.points, lookup.n_points, value)
    if lookup.groups == NULL:
        return i
    return lookup.groups[i] if i < lookup.n_points and lookup.points[i] == value else lookup.other
