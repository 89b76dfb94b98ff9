cimport cython
from river_gkmodl._models.column cimport Column, p_vote
from river_gkmodl._models.settings cimport Settings
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles

@cython.final
cdef class Model:
    cdef readonly Settings settings
    cdef readonly list columns
    cdef readonly int n_columns
    cdef readonly int width
    cdef readonly Py_ssize_t nbytes
    cdef Doubles vectors
    cdef double* counts
    cdef double* fitted_counts
    cdef double* log_priors
    cdef double* biases
    cdef double* bias_squares
    cdef double* absences
    cdef double* bias_moves
    cdef double pace
    cdef double harm_squares
    cdef Doubles output
    cdef Doubles vote_buffer
    cdef p_vote* votes
    cdef int n_voting
    cdef long long scored_serial
    cdef int scored_width
    cdef readonly double rows
    cdef readonly double pending_rows
    cdef double pending_entries
    cdef double faded_at
    cdef double age
    cdef int widen(self, int width) except -1
    cdef int reserve_votes(self, int n_votes) except -1
    cdef int find_evidence(self, Row row) except -1
    cdef int find_places(self, Row row) except -1
    cdef void update_prior(self, int label) noexcept
    cdef double* sum_votes(self, int n_classes) except NULL
    cdef double* weigh_votes(self, int n_classes) except NULL
    cdef double* predict(self, Row row, int n_classes) except NULL
    cdef bint learn(self, Row row, int label, double w, int n_classes, double now) except -1
    cdef int tally(self, int label, double w, int n_classes, double now) except -1
    cdef int fade_until(self, double now) except -1
    cdef bint fades_at(self, double now) noexcept
    cdef int step(self, double* probabilities, int label, double w) except -1
    cdef void adapt_pace(self, double harm, double w) noexcept
    cdef void count_class(self, int label, double w, int n_entries) noexcept
    cdef int count(self, Row row, int label, double w) except -1
    cdef Column add_column(self, int feature, bint nominal)
    cdef bint is_due(self, int label) noexcept
    cpdef int refresh(self) except -1
    cdef int refit(self, Column column) except -1
    cdef void add_absence(self, p_vote vote, double weight) noexcept
    cpdef int measure(self) except -1

cdef void normalise(double* values, int size) noexcept
