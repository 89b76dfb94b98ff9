cimport cython
from river_gkmodl._additive.settings cimport Settings
from river_gkmodl._base.buffers cimport Doubles
from river_gkmodl._losses.loss cimport Loss
from river_gkmodl._losses.statistics cimport Statistics
from river_gkmodl._partitions.lookup cimport Lookup
from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._rows.row cimport Row
from river_gkmodl._saving.archive cimport Archive
from river_gkmodl._scoring.scores cimport Scores
from river_gkmodl._scoring.votes cimport Voter
from river_gkmodl._summaries.cells cimport Outcome, p_outcome
from river_gkmodl._summaries.summary cimport Summary

@cython.final
cdef class FeatureState:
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
    cdef int use(self, Partition partition, Loss loss) except -1
    cpdef Py_ssize_t nbytes(self) except -1
    cdef int dump(self, Archive archive) except -1
    cdef int load(self, Archive archive, Loss loss, int n_counts) except -1

    cdef inline double* evidence_of(self, int part) noexcept:
        return self.first_evidence + part * self.voter.n_scores

@cython.final
cdef class Features:
    cdef readonly Settings settings
    cdef readonly Statistics statistics
    cdef readonly list columns
    cdef readonly int n_columns
    cdef Py_ssize_t column_bytes
    cdef Queue queue
    cdef Doubles absences
    cdef Doubles steady_absences
    cdef double born_at
    cdef double now
    cdef int cursor  # the next column of a refresh that is under way, or 0
    cdef Voter rare_voter
    cdef bint has_weak
    cdef readonly long long n_refreshes
    cdef double pending_rows
    cdef double pending_entries
    cdef readonly double faded_at
    cdef double age
    cdef int widen(self, int n_counts) except -1
    cpdef FeatureState column(self, int feature)
    cdef void collect(self, Row row, Scores scored) noexcept
    cdef bint fades_at(self, double now) noexcept
    cdef void advance(self, double now) noexcept
    cdef void count_outcome(self, p_outcome outcome, int n_entries) noexcept
    cdef int count(self, Row row, p_outcome outcome) except -1
    cdef bint enqueue(self, Row row, p_outcome outcome) except -1
    cdef int flush(self) except -1
    cdef int find_places(self, Row row) except -1
    cdef FeatureState add_column(self, int feature, int kind)
    cdef bint is_due(self, int label) noexcept
    cpdef int refresh(self) except -1
    cdef void collect_without(self, Row row, p_outcome outcome, double time, Scores scored) noexcept
    cdef void sum_absences(self) noexcept
    cdef void count_absence(self, FeatureState column, double sign) noexcept
    cdef void settle(self, bint keeps_offsets) noexcept
    cpdef int prepare(self) except -1
    cdef bint refresh_some(self) except -1
    cdef void mark_weakness(self, FeatureState column) noexcept
    cdef int refit(self, FeatureState column) except -1
    cpdef int measure(self) except -1
    cdef bint is_rare(self, FeatureState column) noexcept
    cdef Py_ssize_t own_bytes(self) noexcept

cdef void collect_weak(Features features, Row row, p_outcome left_out, Scores scored) noexcept
cdef bint weak_evidence(FeatureState column, double value, Statistics statistics, p_outcome left_out, double* evidence) noexcept

@cython.final
cdef class Queue:
    cdef int n_rows
    cdef int width
    cdef Doubles buffer
    cdef Outcome* outcomes
    cdef double* cells
    cdef int set_width(self, int width) except -1
    cdef bint takes(self, Row row, list columns) noexcept
    cdef bint open(self, list columns, double model_rows) except -1
    cdef void push(self, Row row, p_outcome outcome) noexcept
    cdef int flush(self, list columns, Py_ssize_t* n_bytes) except -1
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int dump(self, Archive archive) except -1
    cdef int load(self, Archive archive, list columns, int n_counts) except -1
