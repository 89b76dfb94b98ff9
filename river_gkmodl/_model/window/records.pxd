cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Codec:
    cdef int most_coded
    cdef Doubles dictionary
    cdef Doubles scratch
    cdef int encode(self, Row row, p_outcome outcome, double time) except -1
    cdef int code_of(self, int feature, double value) except -1
    cdef void decode(self, const double* cells, Row row) noexcept

cdef int n_codes_in(const double* record) noexcept
cdef bint is_sound(const double* record, int n_features, int n_coded, int n_counts) noexcept
