cimport cython
from river_gkmodl._util.buffers cimport Doubles, Ints

# What a feature holds.
cpdef enum Kind:
    NUMBER
    CATEGORY
    DIRECTION  # a number that a tree derives from the others
    DATETIME  # a date, perhaps with a time. Its aspects are the features that follow it
    TIME  # of day
    DURATION
    TAGS  # its value is their number, and each tag is a feature of kind TAG
    TAG

@cython.final
cdef class Row:
    cdef int size
    cdef Ints features
    cdef Doubles values
    cdef list originals
    cdef Ints kinds
    cdef long long serial
    cdef Py_ssize_t source_size
    cdef Doubles cells
    cdef Ints staged
    cdef int n_staged
    cdef int n_features
    cdef int n_extra
    cdef bint has_point
    cdef Doubles point
    cdef int make_room(self, int n_features) except -1
    cdef void begin(self) noexcept nogil
    cdef int load(self, const double* values, const double* features, int size) except -1
    cdef void extend(self, int feature, double value) noexcept nogil
    cdef void retract(self) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef int widen_point(self, int size) except -1 with gil
    cdef int seal(self) except -1
    cdef void seal_listed(self, int size) noexcept
    cdef void seal_dense(self) noexcept nogil
    cdef double fingerprint(self) noexcept nogil
    cdef double sketch(self) noexcept nogil
    cdef int sort_staged(self) except -1

    # NaN where the feature is missing.
    cdef inline double value_of(self, int feature) noexcept nogil:
        return self.cells.data[feature]

    # Add a value to a cleared row whose features come in order, and which needs no sealing.
    cdef inline void append(self, int feature, double value) noexcept nogil:
        self.features.data[self.size] = self.staged.data[self.size] = feature
        self.values.data[self.size] = self.cells.data[feature] = value
        self.size += 1
        self.n_staged = self.size

    cdef inline void stage(self, int feature, double value) noexcept nogil:
        if value == value:
            if self.cells.data[feature] != self.cells.data[feature]:
                self.staged.data[self.n_staged] = feature
                self.n_staged += 1
            self.cells.data[feature] = value

cdef Py_ssize_t row_bytes(Py_ssize_t n_features) noexcept
