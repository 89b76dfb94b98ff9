"""Saved states of older formats, brought up to date one version at a time.

A step sees plain data only, and must never change once its target format is released.
"""

from __future__ import annotations

from river_gkmodl._io.old_formats import format_1, format_2, format_3, format_4, format_5
from river_gkmodl._io.state import State

# The step from each version to the next. It takes a class's name, parameters and learned data.
STEPS = {
    1: format_1.to_format_2,
    2: format_2.to_format_3,
    3: format_3.to_format_4,
    4: format_4.to_format_5,
    5: format_5.to_format_6,
}
FORMAT_VERSION = max(STEPS) + 1


def upgrade(class_name: str, state: State) -> State:
    for version in range(state["version"], FORMAT_VERSION):
        learned = STEPS[version](class_name, state["parameters"], state["learned"])
        state = state | {"version": version + 1, "learned": learned}
    return state
