cimport cython
from river_gkmodl._model.window.reservoir cimport Sampler
from river_gkmodl._util.buffers cimport Doubles
from river_gkmodl.boosting.objective cimport Objective
from river_gkmodl.boosting.rows.bin_mapper cimport BinMapper
from river_gkmodl.boosting.rows.store cimport Store
from river_gkmodl.boosting.trees.ensemble cimport Ensemble, FlatTree
from river_gkmodl.boosting.trees.growth cimport HistogramGrower
from river_gkmodl.boosting.trees.leaves cimport LeafFitter


@cython.final
cdef class Trainer:
    cdef object settings
    cdef double max_bytes
    cdef Objective objective
    cdef BinMapper bin_mapper
    cdef Store store
    cdef Ensemble ensemble
    cdef HistogramGrower grower
    cdef LeafFitter fitter
    cdef Doubles buffer
    cdef float* cells
    cdef public double unit
    cdef public double closeness

    cdef int differentiate(self, double design_effect) except -1
    cdef int draw(self, dict signs, int n_sampled, int most_leaves, double timeline_share) except -1
    cdef int rescore(self, Py_ssize_t start, Py_ssize_t end) except -1
