cimport cython
from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.booster cimport Booster
from river_gkmodl.boosting.forks cimport MOST_COLUMNS
from river_gkmodl.boosting.stack.ballot cimport Ballot
from river_gkmodl.boosting.stack.levels cimport Levels
from river_gkmodl.boosting.stack.old_continuity cimport OldContinuity
from river_gkmodl.boosting.stack.stack cimport Stack
from river_gkmodl.tree.core cimport TreeCore


@cython.final
cdef class Panel:
    cdef TreeCore member
    cdef Booster booster
    cdef Levels levels
    cdef Stack stack
    cdef public OldContinuity old_continuity
    cdef Ballot ballot
    cdef long long serial
    cdef public bint is_live
    cdef bint needs_all
    cdef double[5] weights
    cdef unsigned char[MOST_COLUMNS] codes
    cdef Doubles ahead
    cdef Py_ssize_t n_ahead
    cdef Py_ssize_t next_ahead
    cdef Doubles scratch

    cdef int poll(self, Row row) except -1 nogil
    cdef int poll_tree(self, Row row, bint with_offsets) except -1 nogil
    cdef void enter_tree(self, const double* prediction, double* vote) noexcept nogil
    cdef const double* predict(self, Row row) except NULL nogil
    cdef int look_ahead(self, Batch batch, Schema schema, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int credit(self, Row row, Contributions credits) except -1
    cdef int credit_booster(self, Contributions credits) except -1
