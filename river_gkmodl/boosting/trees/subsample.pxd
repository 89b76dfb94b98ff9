cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.trees.candidates cimport Candidates
from river_gkmodl.boosting.trees.structs cimport Member, Record
from river_gkmodl.boosting.rows.store cimport Store


@cython.final
cdef class Subsample:
    cdef Sampler chance
    cdef Doubles member_buffer
    cdef Doubles record_buffer
    cdef Member* members
    cdef const float* cells
    cdef char* records
    cdef Py_ssize_t record_bytes
    cdef int size
    cdef float ceiling
    cdef int width
    cdef int[2] outputs
    cdef double inflation

    cdef int draw(self, Store store, const float* cells, Candidates candidates, int n_wanted) except -1
    cdef void set_apart(self, Store store, unsigned int since) noexcept
    cdef void choose_outputs(self, Store store, const float* cells) noexcept
    cdef void measure(self, const float* cells, Py_ssize_t n_rows, Py_ssize_t n_outputs, float* importances) noexcept nogil
    cdef double rate_for(self, Store store, const float* cells, int n_wanted) noexcept
    cdef void select(self, Store store, const float* cells, float rate, float least, int most, long long owed) noexcept nogil
    cdef void weigh(self, Store store, int start, int end) noexcept nogil
    cdef void list_slots(self, Store store, Candidates candidates, int start, int end) noexcept nogil
    cdef void add_up(self, int start, int end, float* histogram, float* totals) noexcept nogil

    cdef inline Record* record(self, Py_ssize_t place) noexcept nogil:
        return <Record*> (self.records + place * self.record_bytes)
