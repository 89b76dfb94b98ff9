cimport cython
from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.scoring.scores cimport Contributions
from river_gkmodl._util.buffers cimport Doubles, Ints
from river_gkmodl.tree.basis cimport Basis

@cython.final
cdef class OldDirections:
    cdef Schema schema
    cdef Basis basis
    cdef int size
    cdef Ints features
    cdef Doubles coefficients
    cdef double* coefficients_of(self, int direction) noexcept nogil
    cdef void extend(self, Row row) noexcept nogil
    cdef void pass_on_credit(self, Contributions credits, Row row) noexcept
