from river_gkmodl._data.schema cimport Schema
from river_gkmodl._model.additive.features cimport Features

cdef double usable_bytes(double max_bytes, Schema schema, int n_counts) noexcept
cdef bint nears_feature_limit(Schema schema) except -1

cpdef bint has_many_rare(Features features) except -1
