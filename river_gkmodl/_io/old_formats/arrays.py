"""A saved state whose numeric fields can be read and written as arrays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np


class Arrays(dict[str, Any]):
    def array(self, name: str) -> Any:
        return np.frombuffer(self.get(name, b""), "<f8")

    def each(self, name: str) -> Iterator[Any]:
        return iter(self.array(name).tolist())

    def put(self, owner: str, size: int | None = None, /, **fields: Any) -> None:
        """With a `size`, each value is repeated that often."""
        for name, values in fields.items():
            cells = values if size is None else np.full(size, values)
            self[f"{owner}.{name}"] = np.asarray(cells, "<f8").tobytes()
