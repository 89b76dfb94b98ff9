cimport cython
from river_gkmodl._support.buffers cimport Doubles, Ints

cdef long long last_serial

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
    cdef int make_room(self, int n_features) except -1
    cdef void begin(self) noexcept
    cdef int seal(self) except -1
    cdef int sort_staged(self) except -1
    cdef double value_of(self, int feature) noexcept

    # Here, so that it is compiled into its callers.
    cdef inline void stage(self, int feature, double value) noexcept:
        if value == value:
            if self.cells.data[feature] != self.cells.data[feature]:
                self.staged.data[self.n_staged] = feature
                self.n_staged += 1
            self.cells.data[feature] = value
