from river_gkmodl._models.bank cimport Bank

cpdef bint has_many_rare(Bank bank) except -1
