cimport cython
from river_gkmodl._io.archive cimport Archive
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

    cdef bint is_sampled(self, double fingerprint) noexcept
    cdef int* chain_of(self, double fingerprint) noexcept
    cdef int add(self, double fingerprint, Forecast forecast, bint may_repeat) except -1
    cdef int put(self, Entry entry) except -1
    cdef void end_lap(self) noexcept
    cdef bint take(self, double fingerprint, Forecast* forecast) noexcept
    cdef void unlink(self, int* chain, int before, int link) noexcept
    cdef bint is_in_use(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
