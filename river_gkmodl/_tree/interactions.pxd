cimport cython
from river_gkmodl._models.model cimport Model
from river_gkmodl._rows.row cimport Row
from river_gkmodl._support.buffers cimport Doubles, Ints
from river_gkmodl._tree.backlog cimport Backlog
from river_gkmodl._summaries.table cimport Code
from river_gkmodl._summaries.summary cimport p_outcome

@cython.final
cdef class PairSearch:
    cdef list features
    cdef list halves
    cdef int n_candidates
    cdef int n_classes
    cdef Code code
    cdef double middle
    cdef int n_words
    cdef double row_weight
    cdef Ints first_words
    cdef Ints class_sizes
    cdef Ints bits
    cdef Doubles uppers
    cdef int class_of(self, p_outcome outcome) noexcept
    cdef int choose_candidates(self, Model model) except -1
    cdef int lay_out(self, Backlog backlog, int n_counts) except -1
    cdef int read_rows(self, Backlog backlog, Row row) except -1
    cdef double pair_cost(self, int a, int b, double* cells) noexcept

cdef tuple find_interaction(Model model, Backlog backlog, Row row)
cdef int count_bits(unsigned int word) noexcept
