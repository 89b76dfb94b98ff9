"""Whether a date or a counter only goes on as before, so that its new values are no change."""

from __future__ import annotations

from typing import NamedTuple

# A number follows the time if it is correlated so closely with it. One step cannot reach this.
TREND_CORRELATION = 0.9
FEWEST_STEPS = 3  # in one direction, for a counter. Fewer are a setting that was changed
BUSY_STEPS = 32  # in one window. A counter that had so many and then has none is stuck
# The most that a window may advance, as a multiple of the fastest so far. Dates skip holidays.
LONGEST_LEAP, LONGEST_DATE_LEAP = 20, 1000


class Motion(NamedTuple):
    """How a number moved in one window."""

    mean: float
    deviation: float
    correlation: float
    first: float
    last: float
    n_rises: float
    n_falls: float


class Course(NamedTuple):
    """The last window's motion, the steps in a row in one direction, and the fastest advance."""

    motion: Motion
    steps: float
    pace: float
    has_gone_on: bool


def follow(course: Course | None, now: Motion, is_date: bool) -> tuple[Course, bool]:
    """The course after one more window, and whether that window goes on from the last."""
    if course is None:
        return Course(now, _steps(0.0, now.n_rises, now.n_falls), 0.0, True), False
    before = course.motion
    rises, falls = now.n_rises + (now.first > before.last), now.n_falls + (now.first < before.last)
    steps, advance = _steps(course.steps, rises, falls), now.mean - before.mean
    reach = max(course.pace, 4 * before.deviation)
    is_stuck = rises + falls == 0 and before.n_rises + before.n_falls >= BUSY_STEPS
    if is_date:
        is_near = max(advance, now.deviation) <= LONGEST_DATE_LEAP * max(reach, 0.05)
        goes_on = is_near and advance >= -before.deviation and not is_stuck
    else:
        counts = abs(steps) >= FEWEST_STEPS and steps * course.steps > 0 and not is_stuck
        trends = course.has_gone_on and all(
            motion.correlation * advance > TREND_CORRELATION * abs(advance)
            for motion in (before, now)
        )
        trends = trends and abs(advance) > min(before.deviation, now.deviation)
        goes_on = (counts or trends) and abs(advance) <= LONGEST_LEAP * reach
    pace = max(course.pace, abs(advance)) if goes_on or abs(steps) < FEWEST_STEPS else course.pace
    # After one break a trend is taken up again, but a column that starts anew in each file is not.
    has_gone_on = goes_on or abs(advance) > max(before.deviation, now.deviation)
    return Course(now, steps, pace if steps or goes_on else 0.0, has_gone_on), goes_on


def _steps(earlier: float, rises: float, falls: float) -> float:
    if rises and falls:
        return 0.0
    return rises - falls + (earlier if earlier * (rises - falls) >= 0 else 0.0)
