from river_gkmodl._modl.summaries.summary cimport Table


cdef double set_outliers_apart(Table table) except -1
