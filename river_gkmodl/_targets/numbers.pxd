from river_gkmodl._summaries.summary cimport Outcome
from river_gkmodl._targets.target cimport Target

cdef class Numbers(Target):
    cdef readonly double origin
    cdef readonly double n_seen
    cdef double[3] lowest
    cdef double[3] highest
    cdef double answer
    cdef bint started_wildly
    cdef int check(self, object y, Outcome* outcome) except -1
    cdef int admit(self, object y, Outcome* outcome) except -1
    cdef double clip(self, double value, double margin) noexcept
    cpdef double in_user_units(self, double distance) noexcept
    cdef const double* finish(self, const double* prediction, const double* counts, int n_counts) except NULL
    cdef object describe(self, const double* prediction)
    cdef object decide(self, const double* prediction)
    cdef Py_ssize_t nbytes(self) except -1
