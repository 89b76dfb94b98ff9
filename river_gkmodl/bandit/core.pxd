cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.additive.model cimport Model, Trainer
from river_gkmodl._model.additive.settings cimport Settings
from river_gkmodl._model.scoring.scores cimport Scores
from river_gkmodl._util.buffers cimport Doubles

@cython.final
cdef class Arm:
    cdef Model model
    cdef Trainer trainer
    cdef int keep_proven_weights(self) except -1

cdef class ArmsCore(Core):
    cdef readonly Settings settings
    cdef readonly dict arms
    cdef readonly Arm shared
    cdef Arm blank
    cdef Pending pending
    cdef Scores scored
    cdef public double young_rows
    cdef int update(self, Arm arm, Row row, int label, double w) except -1
    cdef Py_ssize_t nbytes(self) except -1
    cdef (double, double) estimate(self, Arm arm, Row row, double n_pending) except *
    cdef list explore(self, Doubles means, Doubles bounds)

@cython.final
cdef class Pending:
    cdef dict pulls
    cdef public double age
    cdef public double promptness
    cdef public double n_due
    cdef public bint is_late
    cdef object last_arm
    cdef double last_context
    cdef double count(self, object arm) except -1
    cdef int change(self, object arm, double by) except -1
    cdef int add(self, object arm, double context, int most_arms) except -1
    cdef int settle(self, object arm, double context, double reward) except -1
    cdef bint is_prompt(self) noexcept
