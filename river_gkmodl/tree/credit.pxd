from river_gkmodl._model.additive.model cimport Model
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl.tree.joint_models cimport Directions
from river_gkmodl.tree.path cimport Path

cdef int credit_path(Contributions credits, Path path, Row row, Directions directions, Doubles scratch) except -1
cdef int credit_joint(Contributions credits, Model model, Row row, Scores scored, double share, Directions directions, Doubles scratch) except -1
cdef void credit_directions(Contributions credits, Row row, Directions directions) noexcept
