from river_gkmodl._data.row cimport Row
from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.tree.joint_models cimport JointModels
from river_gkmodl.tree.path cimport Path

cdef int credit_path(Contributions credits, Path path, Row row, JointModels joints, Doubles scratch) except -1
cdef int match_scores(Contributions credits, Loss loss, const double* prediction) except -1
cdef int credit_joint(Contributions credits, Model model, Row row, Scores scored, double share, JointModels joints, Doubles scratch) except -1
cdef void bound_terms(double* terms, int size, double reach) noexcept
