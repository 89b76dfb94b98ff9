cimport cython
from river_gkmodl._model.losses.targets cimport Target
from river_gkmodl._model.window.turns cimport Turns
from river_gkmodl._modl.summaries.cells cimport p_outcome
from river_gkmodl._util.buffers cimport Doubles

# The sums over a block of rows. Those of the second class stand for the means while there are two.
cdef struct Block:
    double end
    double weight
    double loss
    double baseline_loss
    double predicted
    double observed
    double n_drifts
    double time  # its latest date, in days


# How far a model has come when it learns a row.
cdef struct Moment:
    double n_rows
    double time
    double n_drifts

@cython.final
cdef class History:
    cdef Doubles buffer
    cdef int size
    cdef Doubles counts
    cdef double total
    cdef double most_blocks
    cdef public double n_drifts
    cdef Turns turns
    cdef public double n_rows
    cdef public double recent_loss
    cdef public double recent_baseline
    cdef public double usual_baseline
    cdef public double saved
    cdef public double n_judged
    cdef public int n_bad
    cdef public bint is_alarmed

    cdef int note(self, const double* fresh, const double* served, p_outcome outcome, Target target, Moment moment) except -1
    cdef Block* open_block(self, double now) except NULL
    cdef void watch(self, double loss, double baseline_loss, p_outcome outcome) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
