cimport cython

@cython.final
cdef class Pending:
    cdef dict pulls
    cdef double age
    cdef double promptness
    cdef object last_arm
    cdef double last_context
    cdef double count(self, object arm) except -1
    cdef int change(self, object arm, double by) except -1
    cdef int add(self, object arm, double context, int most_arms) except -1
    cdef int settle(self, object arm, double context, double reward) except -1
    cdef bint is_prompt(self) noexcept
