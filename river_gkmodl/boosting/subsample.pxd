cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.candidates cimport Candidates
from river_gkmodl.boosting.structs cimport Member
from river_gkmodl.boosting.window cimport BinnedWindow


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
