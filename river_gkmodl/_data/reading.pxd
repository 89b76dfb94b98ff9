from river_gkmodl._data.row cimport Row
from river_gkmodl._data.schema cimport Schema

cdef bint is_last_read(Schema schema, dict x) except -1
cdef list stage_row(Schema schema, dict x, bint learning, dict spellings)
cdef int stage_number(Schema schema, int feature, double number, object original, bint learning) except -1
cdef int stage_compound(Schema schema, int feature, object name, object value) except -1
cdef int stage_date(Schema schema, int feature, double microseconds) except -1
cdef int find_and_note(Schema schema, Py_ssize_t position, object name) except -2
cdef int add_tags(Schema schema) except -1
cdef Row read_row(Schema schema, object x, bint learning)
cdef int stage_aspects(Row row, int feature, const int* places, double microseconds) noexcept nogil
