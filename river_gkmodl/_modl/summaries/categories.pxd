cimport cython
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._modl.summaries.summary cimport Summary, Table
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class Categories(Summary):
    cdef int depth
    cdef int cursor
    cdef int victim
    cdef Ints slots
    cdef int mask
    cdef CountMin sketch
    cdef list names
    cdef Py_ssize_t name_bytes
    cdef int add(self, double value, p_outcome outcome, object original) except -1
    cdef Table table(self, int n_counts, double min_weight)
    cpdef int fade(self, double factor) except -1
    cdef int allocate(self, int n_entries) except -1
    cdef int widen(self, int n_classes) except -1
    cdef double* entry(self, Py_ssize_t i) noexcept nogil
    cdef int* slot_of(self, double key) noexcept nogil
    cdef int find(self, double key) noexcept nogil
    cdef void fetch_slot(self, double key) noexcept
    cdef void fetch_entry(self, double key) noexcept
    cdef int append(self, double key, object original) except -1
    cdef int name(self, int i, object original) except -1
    cdef int replace_lightest(self, double key, double excess) except -1
    cdef int spill(self, int i) except -1
    cdef int open_sketch(self) except -1
    cdef int keep_heaviest(self, int capacity) except -1
    cdef int slots_for(self, int n_entries) noexcept
    cdef void index(self, Ints slots) noexcept
    cdef void measure(self) noexcept
    cdef void forget_values(self) noexcept
    cdef int most_grouped
    cdef Table repeated_newcomers(self, int n_counts)
    cdef int make_room(self, int capacity) except -1
    cdef int add_others(self, const double* counts) except -1

@cython.final
cdef class CountMin:
    cdef int n_buckets
    cdef int depth
    cdef int n_counts
    cdef double row_weight
    cdef Doubles cells
    cdef Doubles totals
    cdef double* cell(self, double key, int level) noexcept
    cdef double add(self, double key, p_outcome outcome) noexcept
    cdef double estimate(self, double key, int label) noexcept
    cdef CountMin widened(self, int n_counts)
    cdef int merge(self, CountMin other, list classes) except -1
    cdef void fade(self, double factor) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef bint is_regression
    cdef void add_cells(self, double key, const double* counts) noexcept

