cimport cython

@cython.final
cdef class Lock:
    cdef bint held
    cdef int acquire(self) except -1
