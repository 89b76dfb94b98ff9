from river_gkmodl._summaries.table cimport Table

cpdef double search_groups(Table table, int effort) except? -1
cpdef double null_cost(Table table, bint grouped) except? -1
cdef int cluster(Table table) except -1
cdef int merge_groups(Table table) except -1
cdef bint move_values(Table table) except -1
cdef int renumber(Table table) except -1
cdef double grouping_cost(Table table) except? -1
cdef int merge_affordably(Table table) except -1
