cimport cython
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._util.buffers cimport Ints
from river_gkmodl.boosting.split_nodes cimport p_codes

@cython.final
cdef class Store:
    cdef readonly int n_rows
    cdef readonly int capacity
    cdef readonly int n_columns
    cdef readonly int n_ids
    cdef readonly int n_outputs
    cdef public double n_added
    cdef public double total_weight
    cdef public double total_square
    cdef list arrays
    cdef p_codes codes
    cdef Py_ssize_t stride
    cdef unsigned short* ids
    cdef double* targets
    cdef float* weights
    cdef unsigned int* clocks
    cdef unsigned char* folds
    cdef float* scores

    cdef int make_room(self, int most_rows) except -1
    cdef void commit(self) noexcept
    cdef Ints thin(self, Statistics statistics, int n_spared, double n_wanted, double lightest, double chance)
    cdef double threshold_for(self, Statistics statistics, int n_older, double n_wanted) except -1
    cdef void move(self, Py_ssize_t source, Py_ssize_t target) noexcept
    cdef void scale_weights(self, double factor) noexcept
    cdef double evidence(self) noexcept
    cdef Py_ssize_t row_bytes(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

    cdef inline p_codes column(self, Py_ssize_t c) noexcept nogil:
        return self.codes + c * self.stride

    cdef inline unsigned short* ids_of(self, Py_ssize_t i) noexcept nogil:
        return self.ids + i * self.n_ids

cdef double interest_of(Statistics statistics, double target) noexcept
