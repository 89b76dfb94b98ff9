cimport cython
from river_gkmodl._partitions.partitioner cimport Partitioner

@cython.final
cdef class Settings:
    cdef readonly Partitioner partitioner
    cdef readonly int max_tuples
    cdef readonly double epsilon
    cdef readonly int max_values
    cdef readonly int sketch_depth
    cdef readonly bint named
    cdef readonly bint learns_weights
    cdef readonly bint is_pet
    cdef readonly bint averages
    cdef readonly double half_life
    cdef readonly double max_bytes
    cdef readonly double refresh_share
    cdef readonly double first_weight
    cdef readonly double rate
    cdef readonly double bias_rate
    cdef readonly double memory
