cimport cython
from river_gkmodl._support.buffers cimport Doubles

# A row's target. A number counts as class 0, and adds its `sum` to the cell of class 1.
cdef struct Outcome:
    int label
    double w
    double value  # a numeric target's distance from the origin
    double sum  # w times the value, in a unit so vast that it never alters a total of weights

cdef inline void count_outcome(double* counts, const Outcome* outcome) noexcept:
    counts[outcome.label] += outcome.w
    counts[1] += outcome.sum

cdef inline double sum_unit() noexcept:
    return 1.6069380442589903e60  # 2 to the 200th, so dividing by it is exact

cdef inline void set_weight(Outcome* outcome, double w) noexcept:
    outcome.w = w
    outcome.sum = w * outcome.value * (1 / sum_unit())

# Stated here too, or subclasses would be tracked, and thousands of them stall a collection.
@cython.no_gc
cdef class Summary:
    cdef readonly bint nominal
    cdef readonly int size
    cdef readonly int capacity
    cdef readonly int n_counts
    cdef readonly Py_ssize_t nbytes
    cdef readonly int allocated
    cdef int head
    cdef Py_ssize_t stride
    cdef double* cells  # the data of `entries`, one load nearer
    cdef Doubles entries
    cdef void hold(self, Doubles entries) noexcept
    cdef int widen_entries(self, int n_classes) except -1
    cdef int entries_for(self, int n_entries) noexcept
    cdef int allocate_entries(self, int n_entries) except -1

cdef void add_mapped(double* target, const double* counts, int n_counts, list classes) except *
cdef Outcome class_outcome(int label, double w) noexcept

ctypedef const Outcome* p_outcome
cdef int counts_for(int n_classes) noexcept
