from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._tree.path cimport Path

cdef void train_quick_blends(Path path, p_outcome outcome, bint leaks) noexcept
cdef void train_steady_blends(Path path, p_outcome outcome, double w) noexcept
cdef void note_benefits(Path path, p_outcome outcome, double recency) noexcept
cdef double gradient_at(Path path, int i, p_outcome outcome) noexcept
cdef double bounded(double logit) noexcept
