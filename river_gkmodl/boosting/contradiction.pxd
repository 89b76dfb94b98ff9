from river_gkmodl.boosting.rows.bin_mapper cimport BinMapper
from river_gkmodl.boosting.rows.store cimport Store
from river_gkmodl.boosting.trees.leaves cimport LeafFitter

cdef enum:
    N_RECENT = 4
    N_ERAS = 16

cdef double discount(Store store, BinMapper bin_mapper, LeafFitter fitter, const float* cells, int output, int n_nodes, object starts, double penalty, double skill, double forgetting) except -1
