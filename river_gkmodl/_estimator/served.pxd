cimport cython

from river_gkmodl._data.row cimport Row
from river_gkmodl._util.buffers cimport Doubles, Ints


# What a row was told between two lessons.
cdef struct Answer:
    double fingerprint  # 0 in a free place
    double sketch
    double n_labels  # when it was given
    double prediction  # of a number
    double scale  # of its error, or 0 if no quantile was asked for
    int band
    int n_waiting  # rows that had it, and have no label yet
    int request  # the last batch that had it
    int n_in_request
    int recurs  # whether its row has had a label already
    int earlier  # 1 + the place of its neighbour in the chain, or 0
    int later

ctypedef Answer* p_answer


@cython.final
cdef class ServedLog:
    cdef Doubles buffer
    cdef p_answer answers
    cdef Ints cells
    cdef Ints ends
    cdef double max_bytes
    cdef readonly int width
    cdef int capacity
    cdef int size
    cdef int place
    cdef int n_live
    cdef int request
    cdef int cursor
    cdef long long serial
    cdef double fingerprint
    cdef public double last_asked
    cdef public int thinning
    cdef public int n_answered
    cdef public double longest_wait
    cdef public double lap_start
    cdef public double n_labels
    cdef public double n_judged
    cdef public double last_answer
    cdef public double horizon
    cdef public double mean_sketch
    cdef public double spread
    cdef public double cursor_gap
    cdef public double newest_gap

    cdef int open(self, Py_ssize_t n_rows, int width) except -1
    cdef int clear(self, int width) except -1
    cdef int resize(self, int size) except -1
    cdef double fingerprint_of(self, Row row) noexcept nogil
    cdef int* chain_of(self, double fingerprint) noexcept nogil
    cdef p_answer note(self, Row row, bint is_in_batch) noexcept nogil
    cdef p_answer add(self, Row row, double fingerprint) noexcept nogil
    cdef void end_lap(self) noexcept nogil
    cdef p_answer take(self, Row row) noexcept
    cdef int judged_for(self, double fingerprint) noexcept
    cdef int find(self, int link, double fingerprint, bint backwards) noexcept nogil
    cdef int guess(self, double sketch) noexcept
    cdef double gap_to(self, int place, double sketch) noexcept
    cdef void link(self, int link) noexcept nogil
    cdef void unlink(self, int link) noexcept nogil
    cdef bint is_recent(self, double n_labels) noexcept
    cdef Py_ssize_t nbytes(self) noexcept
    cdef Py_ssize_t spare_bytes(self) noexcept

    cdef inline float* cells_of(self, p_answer answer) noexcept nogil:
        return <float*> self.cells.data + (answer - self.answers) * self.width

    # Whether labels have lately been those of answered rows.
    cdef inline bint is_in_use(self) noexcept:
        return self.is_recent(self.last_answer)
