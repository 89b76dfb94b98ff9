cimport cython
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._util.buffers cimport Doubles


@cython.final
cdef class Ballot:
    cdef Doubles buffer
    cdef int n_scores
    cdef double* priors
    cdef double* scores
    cdef double* prediction
    cdef double* votes

    cdef int open(self, int n_scores) except -1 nogil
    cdef int grow(self, int n_scores) except -1 with gil
    cdef const double* tally(self, const double* weights, Loss loss) noexcept nogil

    cdef inline double* vote(self, int member) noexcept nogil:
        return self.votes + member * self.n_scores
