cimport cython
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._summaries.summary cimport Summary
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Column:
    cdef readonly Summary summary
    cdef readonly Partition partition
    cdef Doubles evidence
    cdef double* if_missing
    cdef double* current
    cdef int width
    cdef int place
    cdef readonly double weight
    cdef double squares
    cdef double age
    cdef readonly double rows
    cdef double refit_at
    cdef readonly double gain
    cdef readonly double level
    cdef int catch_up(self, double age) except -1
    cdef bint is_settled(self, double age, double model_rows, int n_rows) noexcept
    cdef int fit(self, Settings settings) except -1
    cdef int weigh_evidence(self, Settings settings) except -1
    cdef Py_ssize_t nbytes(self) except -1

cdef void pet_evidence(const double* counts, const double* priors, int width, Settings settings, double* evidence) noexcept
