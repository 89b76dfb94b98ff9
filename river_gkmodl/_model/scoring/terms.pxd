cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._io.archive cimport Archive
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl._model.scoring.votes cimport Term, p_term, p_weight
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Terms:
    cdef Term* items
    cdef int size
    cdef int n_scores
    cdef double* absences
    cdef double* steady_absences
    cdef Loss loss
    cdef Doubles buffer
    cdef Doubles sums
    cdef Py_ssize_t block_bytes
    cdef int widen(self, int n_scores) except -1
    cdef int place_of(self, int feature) noexcept nogil
    cdef p_term find(self, int feature) noexcept nogil
    cdef void collect(self, Row row, Scores scored) noexcept nogil
    cdef void leave_out(self, Statistics statistics, p_outcome outcome, double time, Scores scored) noexcept
    cdef p_term add(self, int feature, double weight, bint is_monotonic) except NULL
    cdef int resize(self, int size) except -1
    cdef int fill(self, p_term term, Partition partition, double now, double gain) except -1
    cdef int lay_out(self, p_term term, Partition partition) except -1
    cdef int keep_fitted_at(self, double now) except -1
    cdef int compact(self) except -1
    cdef void sum_absences(self) noexcept
    cdef void count_absence(self, p_term term, double sign) noexcept
    cdef void settle(self, bint keeps_offsets) noexcept
    cdef void credit_absences(self, Row row, double share, Contributions credits) noexcept
    cdef Partition partition_of(self, p_term term)
    cdef void add_gains(self, double* gains) noexcept
    cdef Py_ssize_t nbytes(self) noexcept

cdef void start_weight(p_weight weight, double value) noexcept
cdef void settle_weight(p_weight weight, bint keeps_offset) noexcept
cdef void merge_weight(p_weight weight, p_weight other, double share) noexcept
cdef int transfer_weight(Archive archive, p_weight weight) except -1
