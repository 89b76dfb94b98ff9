from river_gkmodl._summaries.summary cimport Outcome
from river_gkmodl._targets.labels cimport Labels
from river_gkmodl._targets.tilt cimport Tilt

cdef class Target:
    cdef readonly int n_counts
    cdef readonly int n_scores
    cdef int check(self, object y, Outcome* outcome) except -1
    cdef int admit(self, object y, Outcome* outcome) except -1
    cdef const double* finish(self, const double* prediction, const double* counts, int n_counts) except NULL
    cdef object describe(self, const double* prediction)
    cdef object decide(self, const double* prediction)
    cdef Py_ssize_t nbytes(self) except -1

cdef class Classes(Target):
    cdef readonly Labels classes
    cdef Tilt tilt
    cdef bint warns
    cdef bint is_monotonic
    cdef int tilt_scores(self, double* scores, const double* counts, int n_counts) except -1
    cdef int check(self, object y, Outcome* outcome) except -1
    cdef int admit(self, object y, Outcome* outcome) except -1
    cdef const double* finish(self, const double* prediction, const double* counts, int n_counts) except NULL
    cdef object describe(self, const double* prediction)
    cdef object decide(self, const double* prediction)
    cdef Py_ssize_t nbytes(self) except -1
