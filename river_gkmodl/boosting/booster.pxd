cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.losses.targets cimport Target
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._model.window.turns cimport Turns
from river_gkmodl._model.window.window cimport Window
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Ints
from river_gkmodl.boosting.combiner cimport Combiner
from river_gkmodl.boosting.trainer cimport Trainer
from river_gkmodl.boosting.objective cimport Objective
from river_gkmodl.boosting.rows.duplicates cimport DuplicateGroups
from river_gkmodl.boosting.rows.bin_mapper cimport BinMapper
from river_gkmodl.boosting.rows.store cimport Store
from river_gkmodl.boosting.trees.ensemble cimport Ensemble


@cython.final
cdef class Booster:
    cdef readonly object settings
    cdef Schema schema
    cdef Target target
    cdef readonly Objective objective
    cdef readonly BinMapper bin_mapper
    cdef readonly Store store
    cdef readonly DuplicateGroups duplicates
    cdef readonly Ensemble ensemble
    cdef readonly Trainer trainer
    cdef readonly Combiner calibration
    cdef Window latest
    cdef Sampler chance
    cdef Ints held
    cdef readonly int n_held
    cdef double half_life
    cdef double max_bytes
    cdef public double penalty_share
    cdef public double recent_noise
    cdef Turns clock
    cdef Turns rounds
    cdef bint starts_round
    cdef public double n_new_rows
    cdef public double tree_gap
    cdef double hidden_share
    cdef double store_bytes
    cdef double turnover
    cdef double turnover_by_row
    cdef public double n_unfaded
    cdef public int n_since_rebinning
    cdef public int rebinning_cursor
    cdef public int n_unscored
    cdef public int n_stale
    cdef public double rescored_at
    cdef public bint has_new_codes
    cdef public double tested_at
    cdef public double n_untested_trees
    cdef public double n_contradictions
    cdef public bint is_contradicted
    cdef public int n_owed_trees
    cdef public int most_rows
    cdef public double other_bytes

    cdef int widen(self) except -1
    cdef void score(self, Row row, double* scores) noexcept nogil
    cpdef double tick(self, double target) noexcept
    cdef double draft(self, Row row, p_outcome outcome, double clock, const double* scores) except -1
    cdef int keep(self, Row row, p_outcome outcome, const double* scores) except -1
    cdef double link_duplicate(self, Row row, p_outcome outcome, const double* scores) except -1
    cdef int note_error(self, const double* scores, p_outcome outcome, double worth) except -1
    cdef int hold_out(self, int place) except -1
    cdef bint is_due(self, double n_ahead) noexcept
    cdef bint is_rebinning_due(self) noexcept
    cdef bint is_tree_due(self, double n_ahead) noexcept
    cdef int thin(self, double n_wanted, double lightest) except -1
    cpdef int score_new_rows(self) except -1
    cdef double rebinning_gap(self) noexcept
    cdef int rescored_at_a_time(self) except -1
    cdef Py_ssize_t nbytes(self) except -1
