# The layout of a kept row.

# A record's first cells. Then come words of `CODES_PER_WORD` codes, each followed by its literals.
cdef enum:
    SHAPE  # the number of cells times 1,024, plus the label
    ROW_WEIGHT
    ROW_VALUE
    ROW_TIME
    RECORD_HEAD

# A code is one of these, or else a place in the dictionary of the next feature.
cdef enum:
    SKIP  # the next feature is missing
    LITERAL  # a literal is its value
    JUMP  # a literal is the number of the next feature
    ZERO  # an empty place holds 0, so that has a code of its own

cdef enum:
    CODES_PER_WORD = 6  # bytes, which a double holds exactly

# Where the next code of a record goes.
cdef struct Writer:
    double* cells
    long long word
    int word_place
    int n_codes
    int size

cdef inline Py_ssize_t n_cells_in(const double* record) noexcept:
    return (<long long> record[<int> SHAPE]) >> 10
