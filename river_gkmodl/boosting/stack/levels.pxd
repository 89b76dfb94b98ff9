cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.objective cimport Derivatives


@cython.final
cdef class Levels:
    cdef Ints keys
    cdef Ints table
    cdef Doubles moments
    cdef readonly int n_outputs
    cdef int stride
    cdef Py_ssize_t n_slots
    cdef Py_ssize_t n_used
    cdef double max_bytes
    cdef public double now

    cdef unsigned int hash_of(self, int key, Row row) noexcept nogil
    cdef unsigned int* slot_of(self, unsigned int hashed) noexcept nogil
    cdef double shrinkage(self, int level) noexcept nogil
    cdef void predict(self, Row row, double* level_scores) noexcept nogil
    cdef int learn(self, Row row, Derivatives derivatives, double w, double span) except -1
    cdef void learn_level(self, int level, float* cells, Derivatives derivatives, double w, double decay) noexcept
    cdef int resize(self, Py_ssize_t n_slots, int n_outputs) except -1
    cdef void credit(self, const double* level_scores, const double* weights, int width, Contributions credits) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
