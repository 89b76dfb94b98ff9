cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.patterns._window cimport Record, Window

@cython.final
cdef class Dice:
    cdef unsigned long long state
    cdef Ints chosen
    cdef Ints taken
    cdef int n_chosen
    cdef double uniform(self) noexcept
    cdef Py_ssize_t below(self, Py_ssize_t n) noexcept
    cdef Py_ssize_t pick(self, Doubles running) noexcept
    cdef int choose(self, int n, int size) except -1

cdef Doubles running_odds(list log2_odds)

cdef int choose_by_product(tuple items, Doubles table, int longest, Dice dice) except -1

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
