cimport cython
from river_gkmodl._model.losses.targets cimport Labels
from river_gkmodl._modl.partitions.partition cimport Partition
from river_gkmodl._modl.partitions.partitioner cimport Partitioner
from river_gkmodl._modl.summaries.summary cimport Summary
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl._util.lock cimport Lock

@cython.final
cdef class Observer:
    cdef readonly Summary summary
    cdef readonly Labels classes
    cdef public double total
    cdef Doubles counts
    cdef Partitioner partitioner
    cdef Partition partition
    cdef Doubles cells
    cdef public double n_rows
    cdef public double smoothing
    cdef public double refit_at
    cdef Lock lock
    cdef int refit(self) except -1
    cdef double* cell_row(self, int part) noexcept
    cdef void count(self, int part, int label, double w) noexcept

cpdef int branch_of(Partition partition, object value, int fallback) except -1
cdef double typed(object value, bint nominal) except? -1
