"""The names of features that the user did not give."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import Any

DIRECTION, HAS, TIMES, WITH = "direction", "has", "times", "with"


@dataclasses.dataclass(frozen=True, slots=True, repr=False)
class Derived:
    """Never equal to a user's name. `source` is the user's feature, if there is just one."""

    source: Hashable
    aspect: str
    detail: Any = None

    def __repr__(self) -> str:
        if self.aspect == DIRECTION:
            return f"(direction {self.detail + 1})"
        if self.aspect in (HAS, TIMES, WITH):
            return f"{self.source} {self.aspect} {self.detail}"
        return f"{self.source}: {self.aspect}"


def is_direction(name: Any) -> bool:
    return type(name) is Derived and name.aspect == DIRECTION


def source_of(name: Any) -> Any:
    return name.source if type(name) is Derived else name


def sources_of(names: list[Any], wanted: Any) -> tuple[list[int], list[int]]:
    """The user's features, all or those `wanted`, and each feature's place among them or -1."""
    features = [f for f, name in enumerate(names) if type(name) is not Derived]
    features = features if wanted is None else [f for f in features if names[f] in wanted]
    places = {names[feature]: place for place, feature in enumerate(features)}
    return features, [-1 if is_direction(n) else places.get(source_of(n), -1) for n in names]


def plain_name(name: Any) -> Any:
    return (name.source, name.aspect, name.detail) if type(name) is Derived else name
