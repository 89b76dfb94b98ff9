cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class Batch:
    cdef Schema schema
    cdef Py_ssize_t n_rows
    cdef int n_columns
    cdef readonly list names
    cdef readonly list newcomers
    cdef readonly list categoricals
    cdef list given
    cdef list originals
    cdef Ints features
    cdef Ints kinds
    cdef Ints has_holes
    cdef Doubles values
    cdef Doubles offsets
    cdef Ints row_starts
    cdef Ints cell_columns
    cdef Ints cell_places
    cdef bint is_plain
    cdef object progress
    cdef Py_ssize_t n_learned
    cdef double next_pause
    cdef list waiting
    cdef dict spellings
    cdef object as_learned(self, int c, object column, bint learning)
    cdef void drop_zeros(self, int c, Py_ssize_t size) noexcept
    cdef int convert(self, int c, object column) except -1
    cdef double* values_of(self, int c) noexcept
    cpdef int find_features(self) except -1
    cdef Row read(self, Py_ssize_t i, bint learning)
    cdef int stage(self, Schema schema, int c, Py_ssize_t place, bint learning) except -1
    cdef bint is_dense
    cdef Ints aspects
    cdef list originals_of(self, int c)
    cdef void fill(self, Py_ssize_t i, Row row) noexcept nogil
    cdef Row read_into(self, Schema schema, Py_ssize_t i, bint learning)
