cpdef bint is_missing(object value) except -1
cpdef double to_number(object value) except? -1
cpdef double category_key(object value) except -1
cdef bytes encode_text(str text)
cdef double digest(bytes encoded) except -1
cpdef Py_ssize_t size_of_name(object name) except -1
cdef Py_ssize_t size_of_names(object names) except -1
