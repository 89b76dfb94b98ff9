from river_gkmodl._data.batch cimport Batch
from river_gkmodl._modl.summaries.cells cimport Outcome
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.core cimport BoostingCore


cdef class FrameCore(BoostingCore):
    cdef int learn_batch(self, Batch batch, list ys, const double* weights) except -1
    cdef int learn_piece(self, Batch batch, list ys, const double* weights, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int close_frame(self, Batch batch, Py_ssize_t n_rows) except -1
    cdef Doubles judge_answers(self, Batch batch, list ys, const double* weights, Py_ssize_t start, Py_ssize_t end, Ints starts)
    cdef int follow_levels_of(self, Batch batch, list ys, const double* weights, Py_ssize_t start, Py_ssize_t end) except -1
    cdef Outcome outcome_of(self, object y, double w) except *
    cdef int learn_shuffled(self, Batch batch, Py_ssize_t i, object y, double w, double clock, const double* served, double probability) except -1
    cdef int test_forward(self, Batch batch, list ys, const double* weights, Py_ssize_t start, Py_ssize_t end) except -1
