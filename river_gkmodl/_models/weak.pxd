from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.bank cimport Bank
from river_gkmodl._models.column cimport Column
from river_gkmodl._models.tally cimport Tally
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome

cdef void collect_weak(Bank bank, Row row, p_outcome left_out, Ballot ballot) noexcept
cdef bint weak_evidence(Column column, double value, Tally tally, p_outcome left_out, double* evidence) noexcept
