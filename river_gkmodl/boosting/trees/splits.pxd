from river_gkmodl.boosting.trees.structs cimport Search, Split, p_candidate


cdef Split best_split(const float* histogram, p_candidate candidates, int n_candidates, Search search) noexcept nogil
cdef void cut_number(const float* cells, p_candidate candidate, Search* search, Split* best) noexcept nogil
cdef void group_values(const float* cells, p_candidate candidate, Search* search, Split* best) noexcept nogil
cdef float scan(const float* cells, int n_cells, int sign, float to_beat, Search* search, int* n_left) noexcept nogil
cdef bint is_right_heavier(const float* cells, int n_left, Search* search) noexcept nogil
