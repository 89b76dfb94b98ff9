cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._io.archive cimport Archive
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl._model.scoring.terms cimport Terms
from river_gkmodl._model.scoring.votes cimport Voter, p_term
from river_gkmodl._model.window.block cimport Block
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._modl.summaries.summary cimport Summary
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class FeatureState:
    cdef readonly Summary summary
    cdef readonly int kind
    cdef int place  # of the current row's value in the summary
    cdef public bint is_weak
    cdef public double age
    cdef public double n_rows
    cdef public double refit_at
    cdef readonly Partition partition
    cdef public double gain
    cdef public double level
    cdef Voter weak_voter
    cdef int catch_up(self, double age) except -1
    cdef bint is_settled(self, double age, double model_rows, int n_more) noexcept
    cdef int fit(self, Settings settings) except -1
    cdef bint find_weak_evidence(self, double value, Loss loss, Statistics statistics, p_outcome left_out, double* evidence) noexcept nogil
    cdef Py_ssize_t nbytes(self) except -1
    cdef int seek_room(self, Settings settings, double bytes_taken) except -1

@cython.final
cdef class Features:
    cdef bint has_weak
    cdef public int cursor  # the next feature of a refresh that is under way, or 0
    cdef readonly int n_states
    cdef readonly list states
    cdef Py_ssize_t state_bytes
    cdef public double n_rows
    cdef public double age
    cdef Doubles population
    cdef Settings settings
    cdef Statistics statistics
    cdef Terms terms
    cdef Voter rare_voter
    cdef int transfer_state(self, Archive archive, FeatureState state) except -1
    cdef int widen(self, int n_counts) except -1
    cdef void widen_votes(self, int n_scores) noexcept
    cpdef FeatureState state(self, int feature)
    cdef void fade_to(self, double age) noexcept
    cdef void count_outcome(self, p_outcome outcome) noexcept
    cdef int count(self, Row row, p_outcome outcome, double now) except -1
    cdef int find_places(self, Row row) except -1
    cdef int count_block(self, Block block, const int* kinds) except -1
    cdef void note_values(self, FeatureState state, double n_rows, Py_ssize_t bytes_before) noexcept
    cdef FeatureState add_state(self, int feature, int kind)
    cdef bint is_rare(self, FeatureState state) noexcept
    cdef void mark_weakness(self, FeatureState state) noexcept
    cdef void collect_weak(self, Row row, p_outcome left_out, Scores scored) noexcept nogil
    cdef void* weak_state(self, int feature) noexcept nogil
    cdef void credit_rare(self, Row row, double weight, Contributions credits) noexcept
    cdef bint refit_some(self, double now, Terms above) except -1
    cpdef int prepare(self) except -1
    cdef int refit(self, FeatureState state, double now, Terms above) except -1
    cdef void settle(self, bint keeps_offsets) noexcept
    cpdef int measure(self) except -1
    cdef Py_ssize_t nbytes(self) noexcept
    cdef int merge_term(self, p_term theirs, int feature, double share) except -1

cdef Summary new_summary(Settings settings, int kind, int n_counts)
cdef int count_column(Summary summary, Block block, int c) except -1
cdef int fit_term(Terms terms, Settings settings, int feature, Partition partition, double now, double gain, Terms above) except -1
