from river_gkmodl._util.buffers cimport Doubles

cdef object new_categories(Doubles values, Py_ssize_t n_new)
cdef object new_side(Doubles values, Py_ssize_t n_new)
cdef bint are_last(Doubles is_new) noexcept
