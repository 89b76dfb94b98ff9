cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.candidates cimport Candidates
from river_gkmodl.boosting.window cimport BinnedWindow


cdef struct Member:
    float[4] cell  # a gradient and a Hessian, for one output or two
    int row  # in the window
    int start  # of its slots. The next member has their end


@cython.final
cdef class Subsample:
    cdef Sampler chance
    cdef Doubles member_buffer
    cdef Doubles slot_buffer
    cdef Member* members
    cdef unsigned short* slots
    cdef int size
    cdef int width
    cdef int[2] outputs
    cdef double inflation

    cdef int draw(self, BinnedWindow window, const float* cells, Candidates candidates, int n_wanted) except -1
    cdef void choose_outputs(self, BinnedWindow window, const float* cells) noexcept
    cdef float importance(self, const float* cells, int n_outputs) noexcept
    cdef double rate_for(self, BinnedWindow window, const float* cells, int n_wanted) noexcept
    cdef void list_slots(self, BinnedWindow window, Candidates candidates) noexcept
    cdef void add_up(self, const int* order, int n_rows, float* histogram, float* totals) noexcept


# The cell is copied first, so that the compiler adds it in one vector instruction.
cdef inline void add_pairs(float* histogram, const unsigned short* slot, const unsigned short* end, const float* cell) noexcept:
    cdef float gradient = cell[0], hessian = cell[1]
    cdef float* target
    while slot < end:
        target = histogram + 2 * <size_t> slot[0]
        target[0], target[1] = target[0] + gradient, target[1] + hessian
        slot += 1


cdef inline void add_fours(float* histogram, const unsigned short* slot, const unsigned short* end, const float* cell) noexcept:
    cdef float a = cell[0], b = cell[1], c = cell[2], d = cell[3]
    cdef float* target
    while slot < end:
        target = histogram + 4 * <size_t> slot[0]
        target[0], target[1], target[2], target[3] = target[0] + a, target[1] + b, target[2] + c, target[3] + d
        slot += 1
