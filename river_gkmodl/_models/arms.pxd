cimport cython
from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.core cimport Core
from river_gkmodl._models.model cimport Model
from river_gkmodl._models.pending cimport Pending
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._models.speeds cimport Speeds
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Arm:
    cdef Model model
    cdef Speeds speeds
    cdef bint has_rare_clicks(self) noexcept
    cdef void stand_down(self) noexcept

cdef class ArmsCore(Core):
    cdef readonly Settings settings
    cdef readonly dict arms
    cdef readonly Arm shared
    cdef Arm blank
    cdef Pending pending
    cdef Ballot ballot
    cdef int teach(self, Arm arm, Row row, int label, double w) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef double hope(self, Arm arm, Row row, double n_pending) except -1
    cdef list explore(self, Doubles hopes)

cdef double fingerprint(Row row) noexcept
