from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl.naive_bayes.core cimport AdditiveCore

cdef class BinningCore(AdditiveCore):
    cdef str output
    cdef readonly list expected
    cdef dict cache
    cdef int plain_class
    cdef int after_learning(self, bint refreshed) except -1
    cdef Partition partition_of(self, int feature)
    cdef list outputs_of(self, int feature)
    cdef int emit(self, dict result, int feature, double value) except -1
