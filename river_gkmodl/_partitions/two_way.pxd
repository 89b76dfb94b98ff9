from river_gkmodl._partitions.partition cimport Partition
from river_gkmodl._summaries.table cimport Table
from river_gkmodl._support.buffers cimport Ints

cpdef Partition two_way(Partition partition, double min_share, double precision=*)
cdef double try_order(Table table, double min_weight, double lowest, Ints sides) noexcept
cpdef double information(Partition partition, double precision=*) except -1
cpdef int heaviest_part(Partition partition) except -1
