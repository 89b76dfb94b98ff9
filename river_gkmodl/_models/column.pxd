cimport cython
from river_gkmodl._models.ballot cimport Voter
from river_gkmodl._models.link cimport Link
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._partitions.partition cimport Lookup, Partition
from river_gkmodl._summaries.summary cimport Summary
from river_gkmodl._support.archive cimport Archive
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Column:
    cdef readonly Summary summary
    cdef readonly Partition partition
    cdef Lookup lookup
    cdef double* first_evidence  # that of part 0
    cdef Voter voter
    cdef readonly int kind
    cdef int place  # of the current row's value in the summary
    cdef readonly bint is_weak  # it votes from its summary, as it has no partition
    cdef double age
    cdef readonly double n_rows
    cdef double refit_at
    cdef double fitted_at  # the time of the last row that its partition counts
    cdef Doubles evidence
    cdef readonly double gain
    cdef readonly double level
    cdef Voter weak_voter
    cdef int catch_up(self, double age) except -1
    cdef bint is_settled(self, double age, double model_rows, int n_more) noexcept
    cdef int fit(self, Settings settings) except -1
    cdef int use(self, Partition partition, Link link) except -1
    cpdef Py_ssize_t nbytes(self) except -1
    cdef int dump(self, Archive archive) except -1
    cdef int load(self, Archive archive, Link link, int n_counts, double lowest_count) except -1

    cdef inline double* evidence_of(self, int part) noexcept:
        return self.first_evidence + part * self.voter.n_scores
