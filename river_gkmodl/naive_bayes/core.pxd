cimport cython
from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._estimator.core cimport Core
from river_gkmodl._model.additive.features cimport Features
from river_gkmodl._model.additive.model cimport Trainer
from river_gkmodl._model.losses.targets cimport Classes
from river_gkmodl._model.scoring.scores cimport Contributions, Scores
from river_gkmodl._modl.summaries.cells cimport Outcome, p_outcome
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.naive_bayes.drift cimport DriftWatch

cdef class AdditiveCore(Core):
    cdef readonly Trainer trainer
    cdef DriftWatch watch
    cdef Classes classes
    cdef Scores scored
    cdef long long scored_serial
    cdef int learn_row(self, Row row, p_outcome outcome) except -1
    cdef int explain_row(self, Row row, Contributions credits) except -1
    cdef int find_baseline(self, Contributions credits) except -1
    cdef int score(self, Row row) except -1 nogil
    cdef int train(self, Row row, p_outcome outcome) except -1
    cdef const double* score_row(self, Row row) except NULL nogil
    cdef Py_ssize_t nbytes(self) except -1
    cdef int learn_batch(self, Batch batch, list ys, const double* weights) except -1
    cdef int learn_sweep(self, Sweep sweep, list ys, const double* weights, Py_ssize_t start) except -1
    cdef int shrink_to_budget(self, bint is_full) except -1
    cdef int after_learning(self, bint refreshed) except -1

@cython.final
cdef class Sweep:
    cdef Features features
    cdef Batch batch
    cdef Doubles buffer
    cdef Outcome* outcomes
    cdef Py_ssize_t start
    cdef int open(self, Py_ssize_t start) except -1
    cdef double* values_at(self, int c) noexcept
    cdef int fill_summaries(self, int n_rows) except -1
    cdef double count_present(self, int c, int n_rows, double n_before) noexcept
