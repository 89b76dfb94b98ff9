cimport cython
from river_gkmodl._base.buffers cimport Doubles
from river_gkmodl._rows.row cimport Row
from river_gkmodl._scoring.scores cimport Scores
from river_gkmodl._summaries.cells cimport p_outcome
from river_gkmodl._tree.node cimport Node
from river_gkmodl._tree.structs cimport Step

@cython.final
cdef class Path:
    cdef bint blends
    cdef readonly list nodes
    cdef list scored_steps
    cdef Doubles buffer
    cdef Step* steps
    cdef Doubles prediction
    cdef readonly int length
    cdef int n_scores
    cdef long long serial
    cdef int follow(self, Node node, Row row, int n_scores) except -1
    cdef double own_share(self, Node node, Node child, bint steady) noexcept
    cdef int score_left_out(self, Node node, Row row, p_outcome outcome, double time, int n_scores) except -1
    cdef int descend(self, Node node, Row row, int n_scores, bint steady) except -1
    cdef const double* blend(self) except NULL
    cdef void judge(self, p_outcome outcome) noexcept
    cdef int release(self) except -1

    cdef inline Node node(self, int i):
        return <Node> self.nodes[i]

    cdef inline Scores scored(self, int i):
        return <Scores> self.scored_steps[i]

cdef void train_quick_blends(Path path, p_outcome outcome, bint leaks) noexcept
cdef void train_steady_blends(Path path, p_outcome outcome, double w) noexcept
cdef void note_benefits(Path path, p_outcome outcome, double recency) noexcept
cdef double gradient_at(Path path, int i, p_outcome outcome) noexcept
cdef double bounded(double logit) noexcept
