from river_gkmodl._models.core cimport Core
from river_gkmodl._models.model cimport Model
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._rows.row cimport Row
from river_gkmodl._rows.schema cimport Schema
from river_gkmodl._support.buffers cimport Doubles
from river_gkmodl._models.ballot cimport Ballot

cdef class ArmsCore(Core):
    cdef readonly Settings settings
    cdef readonly dict models
    cdef readonly Model shared
    cdef Model blank
    cdef Ballot ballot
    cdef int teach(self, Model model, Row row, int label, double w) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef int appraise(self, Model model, Row row, double* appraisal) except -1
    cdef list explore(self, Doubles appraisals, int n_arms)
