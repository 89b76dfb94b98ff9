"""The items that pass through as features, so that a column of IDs cannot flood the next step."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from typing import Any

from river_gkmodl.patterns._intervals import Interval
from river_gkmodl.patterns._names import item_name

MAX_VALUES = 1000
FEWEST_TO_DISPLACE = 5


class Vocabulary:
    """The names of each feature's first categories. Frequent latecomers displace rare ones."""

    def __init__(self, named_items: Iterable[tuple[Any, str | None]] = ()) -> None:
        self.names: dict[Any, dict[Any, str]] = {}
        for item, name in named_items:
            self.names.setdefault(item[0], {})[item[1]] = name or item_name(item)

    def admit(self, items: Iterable[Any]) -> None:
        for feature, value in items:
            names = self.names.setdefault(feature, {})
            if value not in names and self.has_room(names, value):
                names[value] = item_name((feature, value))

    def name(self, item: Any) -> str | None:
        """None for a category that did not fit."""
        names = self.names.get(item[0], {})
        known = names.get(item[1])
        return item_name(item) if known is None and self.has_room(names, item[1]) else known

    def has_room(self, names: dict[Any, str], value: Any) -> bool:
        return len(names) < MAX_VALUES or value is None or isinstance(value, Interval)

    def review(self, records: list[list[Any]]) -> None:
        """Drop the intervals that are out of use, and let the window's frequent categories in."""
        uses = collections.Counter(item for record in records for item in record)
        for feature, names in self.names.items():
            for value in [v for v in names if isinstance(v, Interval) and (feature, v) not in uses]:
                del names[value]
        self.names = {feature: names for feature, names in self.names.items() if names}
        for item, count in uses.items():
            if count >= max(FEWEST_TO_DISPLACE, len(records) / 200) and self.name(item) is None:
                names = self.names[item[0]]
                del names[min(names, key=lambda value: uses[item[0], value])]
                self.admit([item])

    def keep(self, is_known: Callable[[Any], bool]) -> None:
        """Drop the items of features that were forgotten."""
        self.names = {feature: names for feature, names in self.names.items() if is_known(feature)}

    def items(self) -> list[Any]:
        return [(feature, value) for feature, names in self.names.items() for value in names]
