"""The names of features that the user did not give."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable


@dataclasses.dataclass(frozen=True, slots=True)
class Derived:
    """Never equal to a user's name. `source` is the user's feature, if there is just one."""

    source: Hashable
    aspect: str
    detail: Hashable = None
