cimport cython
from river_gkmodl._support.buffers cimport Doubles, Ints
from river_gkmodl.patterns._dice cimport Dice
from river_gkmodl.patterns._window cimport Window
from river_gkmodl.patterns._records cimport Record

@cython.final
cdef class Proposals:
    cdef Window window
    cdef bint pairs
    cdef int shortest
    cdef int longest
    cdef list buckets
    cdef list length_odds
    cdef Doubles odds
    cdef Doubles ends
    cdef Ints class_starts
    cdef Ints class_ends
    cdef Record tabled
    cdef Doubles table
    cdef public double debt
    cdef int choose_subset(self, Py_ssize_t b, Record record, Dice dice) except -1
    cdef Record partner(self, Py_ssize_t b, Dice dice)

cdef int force_one(tuple items, int size, Dice dice) except -1
