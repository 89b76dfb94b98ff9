from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.ledger cimport Ledger
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles
from river_gkmodl._tree.directions cimport Directions
from river_gkmodl._tree.path cimport Path

cdef int credit_path(Ledger ledger, Path path, Row row, Directions directions, Doubles scratch) except -1
cdef int credit_joint(Ledger ledger, Model model, Row row, Ballot ballot, double share, Directions directions, Doubles scratch) except -1
cdef void credit_directions(Ledger ledger, Row row, Directions directions) noexcept
