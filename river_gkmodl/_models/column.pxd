cimport cython
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._summaries.summary cimport Summary
from river_gkmodl._support.buffers cimport Doubles

# A column's say in a prediction, where the hottest loops reach it without a reference count.
cdef struct Vote:
    double* evidence  # that of the current row's part
    double* if_missing
    int width
    double weight
    double squares  # of its recent gradients
    double move  # the sum of the weight's recent steps

ctypedef Vote* p_vote

# A partition's arrays, which saves following four objects to them on every row.
cdef struct Lookup:
    double* points
    Py_ssize_t n_points
    int* groups  # NULL for intervals
    double* evidence  # that of part 0
    int other

# The same over a stretch of rows, whose parts are known.
cdef struct Voter:
    p_vote vote
    double* evidence  # that of part 0
    int* parts

@cython.final
cdef class Column:
    cdef readonly Summary summary
    cdef readonly Partition partition
    cdef Doubles evidence
    cdef Vote vote
    cdef Lookup lookup
    cdef int place
    cdef double age
    cdef readonly double rows
    cdef double refit_at
    cdef readonly double gain
    cdef readonly double level
    cdef double* evidence_of(self, int part) noexcept
    cdef int catch_up(self, double age) except -1
    cdef bint is_settled(self, double age, double model_rows, int n_rows) noexcept
    cdef int fit(self, Settings settings) except -1
    cdef int weigh_evidence(self, Settings settings) except -1
    cdef Py_ssize_t nbytes(self) except -1

cdef void pet_evidence(const double* counts, const double* priors, int width, Settings settings, double* evidence) noexcept
