cimport cython
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._model.window.window cimport Window
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl.boosting.ensemble cimport Ensemble
from river_gkmodl.boosting.forks cimport p_const_codes
from river_gkmodl.boosting.gradients cimport Gradients
from river_gkmodl.boosting.growth cimport HistogramGrower
from river_gkmodl.boosting.leaves cimport LeafFitter
from river_gkmodl.boosting.window cimport BinnedWindow


@cython.final
cdef class Booster:
    cdef readonly list columns
    cdef readonly Ensemble ensemble
    cdef readonly BinnedWindow window
    cdef Gradients gradients
    cdef HistogramGrower grower
    cdef LeafFitter fitter
    cdef Sampler chance
    cdef readonly bint of_classes
    cdef double half_life
    cdef double max_bytes
    cdef Py_ssize_t column_bytes
    cdef public double unit
    cdef public double price_share
    cdef public int n_new_rows
    cdef public int n_unreviewed
    cdef public int cursor
    cdef public int n_exact
    cdef public bint is_sorted

    cdef int keep(self, p_const_codes codes, const double* scores, Statistics statistics, int n_scores, p_outcome outcome) except -1
    cdef bint is_review_due(self) noexcept
    cdef bint is_tree_due(self, double haste) noexcept
    cdef int add_tree(self, Statistics statistics, dict signs, double slope) except -1
    cdef int encode_again(self, Window kept, Schema schema, object changed, int n_skipped) except -1
    cdef int most_rows(self) noexcept
    cdef int most_leaves(self) noexcept
    cdef int n_sampled(self) noexcept
    cdef double scratch_bytes(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
