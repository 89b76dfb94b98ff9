cimport cython
from river_gkmodl._model.losses.loss cimport Loss
from river_gkmodl._modl.partitions.partitioner cimport Partitioner

@cython.final
cdef class Settings:
    cdef readonly Partitioner partitioner
    cdef readonly int max_tuples
    cdef readonly double epsilon
    cdef readonly int max_values
    cdef readonly int sketch_depth
    cdef readonly bint named
    cdef readonly bint learns_weights
    cdef readonly Loss loss
    cdef readonly double half_life
    cdef readonly double max_bytes
    cdef readonly double refresh_share
    cdef readonly double first_weight
    cdef readonly double rate
    cdef readonly double bias_rate
    cdef readonly double decay
    cdef readonly double steady_rate
    cdef readonly double steady_decay
    cdef readonly bint stationary
    cdef readonly bint keeps_cuts
    cdef readonly bint watches_drift
    cdef public double annealing
    cdef double haste
    cdef readonly bint has_weak_votes
    cdef public dict monotonic
    cdef double summary_bytes
    cpdef int values_for(self, int n_counts) noexcept
