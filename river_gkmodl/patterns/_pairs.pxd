cimport cython
from river_gkmodl._support.buffers cimport Doubles, Ints
from river_gkmodl.patterns._dice cimport Dice
from river_gkmodl.patterns._window cimport Window

@cython.final
cdef class Pairs:
    cdef Window window
    cdef list records
    cdef Ints copies
    cdef Ints classes
    cdef list n_partners
    cdef dict holders
    cdef dict shares
    cdef Ints overlaps
    cdef Ints touched
    cdef Doubles odds
    cdef readonly double cost
    cdef int overlap_with(self, int a) except -1
    cdef double share(self, Doubles shares, int overlap) except -1
    cdef Doubles shares_of(self, int a)
    cdef double partner_mass(self, int a) except -1
    cdef int pick_partner(self, int a, Dice dice) except -1
