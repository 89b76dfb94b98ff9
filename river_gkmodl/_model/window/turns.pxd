# A clock that ticks when the target turns from rising to falling, or back. Sorted labels hardly move
# it, so a stretch of several ticks is a fair sample of the targets.

from river_gkmodl._io.archive cimport Archive

cdef struct Turns:
    double count
    double last
    int direction

cdef inline bint note_turn(Turns* turns, double target) noexcept:
    cdef int direction = (target > turns.last) - (target < turns.last)
    cdef bint has_turned = direction != 0 and direction != turns.direction
    if has_turned:
        turns.count, turns.direction = min(turns.count + 1, 4e9), direction
    turns.last = target
    return has_turned

cdef inline int transfer_turns(Archive archive, Turns* turns) except -1:
    turns.count = archive.number("turns.count", turns.count, 0, 4e9)
    turns.last = archive.number("turns.last", turns.last, -1e300, 1e300)
    turns.direction = archive.integer("turns.direction", turns.direction, -1, 1)
    return 0
