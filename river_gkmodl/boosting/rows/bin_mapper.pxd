cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl.boosting.split_nodes cimport p_codes
from river_gkmodl.boosting.rows.store cimport Store


@cython.final
cdef class BinMapper:
    cdef readonly list columns
    cdef readonly list vocabularies
    cdef public Statistics statistics
    cdef readonly double most_vocabulary_bytes
    cdef readonly Py_ssize_t vocabulary_bytes
    cdef Py_ssize_t bin_bytes
    cdef readonly bint has_means
    cdef bint has_ids
    cdef bint has_passing
    cdef public int most_out_of_range

    cdef void encode(self, Row row, p_codes codes, Py_ssize_t stride) noexcept nogil
    cdef int admit(self, Row row, unsigned short* ids) except -1
    cdef void note_out_of_range(self, Row row, Store store) noexcept
    cdef bint hide_ids(self, Store store, Py_ssize_t i, double chance) noexcept
    cdef bint encode_means(self, Store store, Py_ssize_t i) noexcept
    cdef void count(self, Store store, Py_ssize_t i, double w) noexcept
    cdef void fade(self, double factor) noexcept
    cpdef int measure(self) except -1
    cdef Py_ssize_t nbytes(self) noexcept
