cimport cython
from river_gkmodl._model.losses.statistics cimport Statistics
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.boosting.rows.vocabulary cimport Vocabulary


cpdef enum Encoding:
    INTERVALS
    VALUES
    MEANS


@cython.final
cdef class Column:
    cdef public int feature
    cdef readonly int encoding
    cdef readonly int label
    cdef public int usual_code
    cdef public int n_out_of_range
    cdef public double surprise
    cdef public double lowest
    cdef public double highest
    cdef public bint is_drifting
    cdef public bint is_timeline
    cdef public bint has_stepped
    cdef public bint is_passing
    cdef public Vocabulary vocabulary
    cdef public object centres
    cdef Doubles points
    cdef Doubles sums
    cdef bytes kept_codes
    cdef Ints settled_codes
    cdef unsigned char[256] codes

    cdef int code_of(self, double value) noexcept nogil
    cdef int code_of_mean(self, int number, int left_out, Statistics statistics) noexcept nogil
    cdef int served_code(self, int number, Statistics statistics) noexcept nogil
    cdef int kept_code(self, int number, int fold) noexcept
    cdef void count(self, int number, int fold, double target, double w, bint is_regression) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
