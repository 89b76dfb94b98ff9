cimport cython

cdef long n_forks

@cython.final
cdef class Lock:
    cdef bint held
    cdef long owner
    cdef long forks_when_taken
    cdef int acquire(self) except -1
