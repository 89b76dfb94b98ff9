from river_gkmodl._support.buffers cimport Doubles
from river_gkmodl.patterns._dice cimport Dice

cdef Doubles completions(tuple items, int shortest, int longest)
cdef int choose_by_product(tuple items, Doubles table, int longest, Dice dice) except -1
cdef double log2_sum(double a, double b) noexcept
