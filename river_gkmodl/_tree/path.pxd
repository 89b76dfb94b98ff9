cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._support.buffers cimport Doubles
from river_gkmodl._tree.node cimport Node

cdef struct Step:
    double own_share  # of the node's model, against the subtree below
    double share  # of the node's model in the whole prediction
    double own_forecast
    double forecast  # of the node blended with its subtree

@cython.final
cdef class Path:
    cdef bint blends
    cdef readonly list nodes
    cdef list ballots
    cdef Doubles buffer
    cdef Step* steps
    cdef Doubles prediction
    cdef readonly int length
    cdef int n_scores
    cdef long long serial
    cdef int follow(self, Node node, Row row, int n_scores) except -1
    cdef double own_share(self, Node node, Node child, bint steady) noexcept
    cdef int recall(self, Node node, Row row, p_outcome outcome, double time, int n_scores) except -1
    cdef int descend(self, Node node, Row row, int n_scores, bint steady) except -1
    cdef const double* blend(self) except NULL
    cdef void judge(self, p_outcome outcome) noexcept
    cdef int release(self) except -1

    cdef inline Node node(self, int i):
        return <Node> self.nodes[i]

    cdef inline Ballot ballot(self, int i):
        return <Ballot> self.ballots[i]
