cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Scores
from river_gkmodl._model.scoring.votes cimport p_draw
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.tree.node cimport Node
from river_gkmodl.tree.structs cimport Step

@cython.final
cdef class Path:
    cdef bint blends
    cdef list scores
    cdef Doubles buffer
    cdef Step* steps
    cdef Doubles prediction
    cdef int length
    cdef int n_steps
    cdef int n_scores
    cdef long long serial
    cdef Node node(self, int i)
    cdef Scores scored(self, int i)
    cdef int follow(self, Node root, Row row, int n_scores) except -1 nogil
    cdef int descend(self, Node root, Row row, int n_scores, bint steady) except -1 nogil
    cdef int grow(self) except -1 with gil
    cdef double own_share(self, Step* step, bint steady) noexcept nogil
    cdef const double* blend(self) noexcept nogil
    cdef void blend_steadily(self, double* prediction) noexcept nogil
    cdef void judge(self, p_outcome outcome) noexcept
    cdef void train_fast(self, p_outcome outcome, bint leaks) noexcept
    cdef int replay(self, Node root, Row row, p_draw draw, int n_scores) except -1
    cdef void note_benefits(self, p_outcome outcome, double recency) noexcept
    cdef double gradient_at(self, int i, p_outcome outcome) noexcept
    cdef void release(self) noexcept
    cdef void note_errors(self, p_outcome outcome) noexcept
    cdef void find_shares(self, bint steady) noexcept nogil
