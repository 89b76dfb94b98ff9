cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.tree.structs cimport Entry, Forecast


@cython.final
cdef class PendingForecasts:
    cdef Doubles buffer
    cdef Entry* entries
    cdef Ints ends
    cdef int capacity
    cdef public int place
    cdef public int thinning
    cdef public int n_answered
    cdef public double longest_wait
    cdef public double n_labels
    cdef public double last_answer
    cdef public double usual_delay
    cdef public double lap_start
    cdef int n_live
    cdef int cursor
    cdef public double mean_sketch
    cdef public double spread
    cdef public double cursor_gap
    cdef public double newest_gap

    cdef bint is_sampled(self, double fingerprint) noexcept
    cdef int* chain_of(self, double fingerprint) noexcept
    cdef int newest(self) noexcept
    cdef bint was_just_asked(self, Row row) noexcept
    cdef bint add(self, Row row, Forecast forecast, bint may_repeat) except -1
    cdef int put(self, Entry entry) except -1
    cdef void end_lap(self) noexcept
    cdef bint take(self, Row row, Forecast* forecast) noexcept
    cdef int find(self, double fingerprint) noexcept
    cdef int guess(self, double sketch) noexcept
    cdef double gap_to(self, int place, double sketch) noexcept
    cdef void unlink(self, int link) noexcept
    cdef bint is_in_use(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
