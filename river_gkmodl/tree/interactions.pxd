cimport cython
from river_gkmodl._model.window.block cimport Block
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.summaries.summary cimport Criterion
from river_gkmodl._util.buffers cimport Doubles, Ints

@cython.final
cdef class PairSearch:
    cdef Block block
    cdef list features
    cdef list halves
    cdef int n_classes
    cdef int n_words
    cdef Criterion criterion
    cdef double row_weight
    cdef Ints positions
    cdef Ints class_sizes
    cdef Ints bits
    cdef Doubles uppers
    cdef bint is_full(self) except -1
    cdef int add(self, int c, Partition halves) except -1
    cdef tuple best(self)
    cdef double pair_cost(self, int a, int b, double* cells) noexcept

cdef int count_bits(unsigned int word) noexcept
