from river_gkmodl._data.batch cimport Batch
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.booster cimport Booster
from river_gkmodl.boosting.split_nodes cimport MOST_COLUMNS
from river_gkmodl.boosting.stack.levels cimport Levels
from river_gkmodl.boosting.stack.stack cimport Stack
from river_gkmodl.boosting.trees.routing cimport Block
from river_gkmodl.tree.tree cimport Tree


cdef class Scorer:
    cdef Tree tree
    cdef Booster booster
    cdef Levels levels
    cdef Stack stack
    cdef bint has_offsets
    cdef long long serial
    cdef Doubles buffer
    cdef int n_scores
    cdef int n_outputs
    cdef double* members
    cdef double* total
    cdef double* prediction
    cdef unsigned char[MOST_COLUMNS] codes
    cdef Doubles ahead
    cdef Py_ssize_t n_ahead
    cdef Py_ssize_t next_ahead
    cdef Py_ssize_t n_credited
    cdef Py_ssize_t next_credited
    cdef Doubles scratch

    cdef int clear(self) except -1 nogil
    cdef int widen(self, int n_scores) except -1 with gil
    cdef int score_members(self, Row row) except -1 nogil
    cdef int score_tree(self, Row row, bint with_offsets) except -1 nogil
    cdef void enter_tree(self, const double* prediction, double* scores) noexcept nogil
    cdef const double* weights(self) noexcept nogil
    cdef const double* add_up(self, const double* weights, int n_members) noexcept nogil
    cdef const double* predict(self, Row row) except NULL nogil
    cdef int look_ahead(self, Batch batch, Schema schema, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int credit(self, Row row, Contributions credits) except -1
    cdef Py_ssize_t credit_ahead(self, Batch batch, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int credit_block(self, Block block) except -1
    cdef int credit_booster(self, Contributions credits, double weight) except -1

    cdef inline double* of(self, int member) noexcept nogil:
        return self.members + member * self.n_outputs
