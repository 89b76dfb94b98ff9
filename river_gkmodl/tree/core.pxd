from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.tree.serving cimport ServingCore


cdef class TreeCore(ServingCore):
    cdef Doubles scratch

    cdef const double* score_row(self, Row row) except NULL nogil
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
