# A feature that is made of two others. A number among them has its octiles in its cuts.
cdef struct Cross:
    double feature
    double first
    double second
    double first_cuts[7]
    double second_cuts[7]
