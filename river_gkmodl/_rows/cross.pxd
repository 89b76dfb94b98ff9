# A feature that is made of two others. A number among them has its quartiles in its cuts.
cdef struct Cross:
    double feature
    double first
    double second
    double first_cuts[3]
    double second_cuts[3]
