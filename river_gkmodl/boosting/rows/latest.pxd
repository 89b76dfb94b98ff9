cimport cython
from river_gkmodl._model.window.block cimport Block


@cython.final
cdef class Latest:
    cdef Block block
    cdef readonly int n_rows
    cdef readonly object features
    cdef readonly object sizes
