cimport cython
from river_gkmodl._model.losses.class_weights cimport ClassWeights
from river_gkmodl._modl.summaries.cells cimport Outcome

@cython.final
cdef class Labels:
    cdef readonly list labels
    cdef dict numbers
    cdef list order
    cpdef int find(self, object label) except -2
    cpdef int check(self, object label) except -2
    cpdef int add(self, object label) except -1
    cdef list in_order(self)
    cdef dict to_dict(self, const double* values)
    cpdef Py_ssize_t nbytes(self) except -1

cdef class Target:
    cdef readonly int n_counts
    cdef readonly int n_scores
    cdef int check(self, object y, Outcome* outcome) except -1
    cdef int admit(self, object y, Outcome* outcome) except -1
    cdef const double* finish(self, const double* prediction, const double* counts, int n_counts) except NULL
    cdef object describe(self, const double* prediction)
    cdef object decide(self, const double* prediction)
    cdef Py_ssize_t nbytes(self) except -1
    cdef int weigh_scores(self, double* scores, const double* counts, int n_counts) except -1
    cdef void winsorize(self, Outcome* outcome) noexcept
    cdef void express(self, Outcome* outcome) noexcept

cdef class Classes(Target):
    cdef readonly Labels classes
    cdef readonly ClassWeights class_weights
    cdef bint are_predicted
    cdef bint is_monotonic
    cdef int weigh_scores(self, double* scores, const double* counts, int n_counts) except -1
    cdef int check(self, object y, Outcome* outcome) except -1
    cdef int admit(self, object y, Outcome* outcome) except -1
    cdef const double* finish(self, const double* prediction, const double* counts, int n_counts) except NULL
    cdef object describe(self, const double* prediction)
    cdef object decide(self, const double* prediction)
    cdef Py_ssize_t nbytes(self) except -1

cdef class Numbers(Target):
    cdef public double origin
    cdef public double n_seen
    cdef double[3] lowest
    cdef double[3] highest
    cdef double answer
    cdef bint started_wildly
    cdef int check(self, object y, Outcome* outcome) except -1
    cdef double clip(self, double value, double margin) noexcept
    cdef double in_user_units(self, double distance) noexcept nogil
    cdef const double* finish(self, const double* prediction, const double* counts, int n_counts) except NULL
    cdef object describe(self, const double* prediction)
    cdef object decide(self, const double* prediction)
    cdef Py_ssize_t nbytes(self) except -1
    cdef readonly bint is_on_log_scale
    cdef public bint are_whole
    cdef public double n_wild
    cdef public double wild_since
    cdef double tame(self, double value, double margin, double w) noexcept
    cdef void winsorize(self, Outcome* outcome) noexcept
    cdef void express(self, Outcome* outcome) noexcept
    cdef void note_extreme(self, double value) noexcept
    cdef bint has_recurred(self, double value) noexcept
    cdef double lowest_distance(self) noexcept
    cdef bint take_restart(self) noexcept
    cdef double as_quantile(self, double distance) noexcept nogil
