cimport cython

from river_gkmodl._util.buffers cimport Ints
from river_gkmodl.entities.pool cimport Pool, p_series
from river_gkmodl.entities.sums cimport Rules


# As in plan.py.
cdef struct Source:
    int family
    int first
    int second
    int subject
    int offset
    int prior
    int sign
    int group
    int is_of_entity

cdef enum:
    N_INSTANTS = 5


@cython.final
cdef class Past:
    cdef Rules rules
    cdef Pool entities
    cdef Pool pairs
    cdef Ints plan
    cdef Source* sources
    cdef int n_sources
    cdef int n_features
    cdef bint has_classes
    cdef double delay
    cdef double reach
    cdef bint has_dates
    cdef int most_versions
    cdef double[N_INSTANTS] instants
    cdef double floor
    cdef public double cut_at

    cdef unsigned long long key_of(self, const Source* source, const double* keys) noexcept
    cdef const float* known(self, const Source* source, const double* keys, double time, double delay, double* since) noexcept
    cdef void read(self, const double* keys, double time, double delay, float* features) noexcept
    cdef void read_labels(self, const Source* source, const float* sums, double since, float* features) noexcept
    cdef void compare(self, const double* numbers, float* features) noexcept
    cdef float* instant(self, const Source* source, const double* keys, double time) except? NULL
    cdef int make_room(self, Pool pool, p_series series, int family) except -1
    cdef bint has_event(self, const double* keys, double time) noexcept
    cdef int add_event(self, const double* keys, double time) except -1
    cdef int add_number(self, const double* keys, double time, int subject, double value, int sign) except -1
    cdef int add_label(self, const double* keys, double time, const double* outcomes) except -1
    cdef int add_ratings(self, int start, const double* keys, double time, double outcome, double mean) except -1
    cdef void note_instant(self, double time) noexcept
    cdef void keep_cap(self) noexcept
    cdef Py_ssize_t nbytes(self) noexcept


cdef unsigned long long mixed(unsigned long long key, double value) noexcept
