from river_gkmodl.naive_bayes.core cimport AdditiveCore
from river_gkmodl._modl.partitions.partition cimport Partition

cdef class BinningCore(AdditiveCore):
    cdef str output
    cdef readonly list expected
    cdef dict cache
    cdef bint keeps_plain_key
    cdef int after_learning(self, bint refreshed) except -1
    cdef Partition partition_of(self, int feature)
    cdef list outputs_of(self, int feature)
    cdef int emit(self, dict result, int feature, double value) except -1
