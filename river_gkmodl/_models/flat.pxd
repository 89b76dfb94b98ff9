from river_gkmodl._models.ballot cimport Ballot
from river_gkmodl._models.core cimport Core
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.batch cimport Batch
from river_gkmodl._rows.row cimport Row
from river_gkmodl._summaries.summary cimport p_outcome
from river_gkmodl._models.sweep cimport Sweep
from river_gkmodl._models.speeds cimport Speeds
from river_gkmodl._models.ledger cimport Ledger
from river_gkmodl._targets.target cimport Classes

cdef class FlatCore(Core):
    cdef readonly Model model
    cdef readonly Speeds speeds
    cdef Classes classes
    cdef Ballot ballot
    cdef long long ballot_serial
    cdef bint over_budget
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int explain_row(self, Row row, Ledger ledger) except -1
    cdef int find_baseline(self, Ledger ledger) except -1
    cdef int score(self, Row row) except -1
    cdef int train(self, Row row, p_outcome outcome) except -1
    cdef const double* predict_row(self, Row row) except NULL
    cdef Py_ssize_t nbytes(self) except -1
    cdef int learn_batch(self, Batch batch, list ys, const double* weights) except -1
    cdef int learn_sweep(self, Sweep sweep, list ys, const double* weights, Py_ssize_t start) except -1
    cdef int after_learning(self, bint refreshed) except -1
