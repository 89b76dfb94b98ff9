cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.trees.candidates cimport Candidates
from river_gkmodl.boosting.trees.structs cimport Member
from river_gkmodl.boosting.rows.store cimport Store


@cython.final
cdef class Subsample:
    cdef Sampler chance
    cdef Doubles member_buffer
    cdef Doubles slot_buffer
    cdef Member* members
    cdef unsigned short* slots
    cdef int size
    cdef float ceiling
    cdef int width
    cdef int[2] outputs
    cdef double inflation

    cdef int draw(self, Store store, const float* cells, Candidates candidates, int n_wanted) except -1
    cdef void set_apart(self, Store store, unsigned int since) noexcept
    cdef void choose_outputs(self, Store store, const float* cells) noexcept
    cdef float importance(self, const float* cells, int n_outputs) noexcept
    cdef double rate_for(self, Store store, const float* cells, int n_wanted) noexcept
    cdef void list_slots(self, Store store, Candidates candidates) noexcept
    cdef void add_up(self, const int* order, int n_rows, float* histogram, float* totals) noexcept nogil
