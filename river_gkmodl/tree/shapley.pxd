cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.tree.joint_models cimport JointModels
from river_gkmodl.tree.node cimport Node

cdef enum:
    N_POINTS = 6

@cython.final
cdef class TreeShapley:
    cdef Row row
    cdef JointModels joints
    cdef Contributions credits
    cdef Contributions own
    cdef Scores scored
    cdef Doubles scratch
    cdef Doubles met
    cdef Doubles shares
    cdef Doubles factors
    cdef Ints features
    cdef int n_on_path
    cdef bint steady

    cdef int credit(self, Node root, Row row, JointModels joints, bint steady, Contributions credits) except -1
    cdef int visit(self, Node node, double remaining) except -1
    cdef double find_odds(self, double* odds) noexcept
    cdef int credit_model(self, Node node, double share, const double* odds) except -1
