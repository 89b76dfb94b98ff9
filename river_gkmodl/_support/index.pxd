cdef Py_ssize_t index_bytes(Py_ssize_t n_names) noexcept
cdef int enlist(list names, dict places, object name) except -1
