cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.scoring.scores cimport Scores
from river_gkmodl._modl.summaries.cells cimport p_outcome


@cython.final
cdef class DriftWatch:
    cdef readonly Model alternate
    cdef Scores scored
    cdef public double usual_skill
    cdef public double n_probes
    cdef public double shortfall
    cdef public double rests_until
    cdef public double own_skill
    cdef public double own_gains
    cdef public double alternate_skill

    cdef bint wants_scores(self, double now) noexcept
    cdef int note(self, Model model, const double* prediction, Row row, p_outcome outcome, double now) except -1
    cdef int try_alternate(self, Model model, Row row, p_outcome outcome, double now) except -1
    cdef bint alternate_wins(self) noexcept


cdef double skill_of(Model model, const double* prediction, p_outcome outcome) noexcept
