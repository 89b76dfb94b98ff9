"""Sampling a new feature's strings, to warn if they spell dates, numbers or prose."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.river_gkmodl._data.row import CATEGORY, Row
from cython.cimports.river_gkmodl._io.archive import Archive

from river_gkmodl._data.complaints import LONGEST_JUDGED, warn_of_misread_text

# A feature is judged by this many distinct values, or after this many rows that bring no new one.
# More of either makes a false warning rarer, and a true one later.
SAMPLE_SIZE = cython.declare(cython.int, 24)
PATIENCE = cython.declare(cython.int, 128)


@cython.no_gc
@cython.cclass
class Sample:
    def __init__(self, patience: cython.int, values: list[str]) -> None:
        self.patience, self.values = patience, dict.fromkeys(values)


@cython.no_gc
@cython.cclass
class TextCheck:
    """`samples` has a `Sample` for each feature that is not judged yet."""

    def __init__(self) -> None:
        self.samples: dict[int, Any] = {}

    def watch(self, feature: int) -> None:
        self.samples[feature] = Sample(PATIENCE, [])

    def see(self, row: Row, names: list[Any]) -> cython.int:
        for k in range(row.size):
            feature = row.features.data[k]
            if row.kinds.data[feature] != CATEGORY or feature not in self.samples:
                continue
            sample: Sample = self.samples[feature]
            value = row.originals[feature]
            sample.patience -= 1
            if isinstance(value, str) and value[:LONGEST_JUDGED] not in sample.values:
                sample.values[value[:LONGEST_JUDGED]], sample.patience = None, PATIENCE
            if sample.patience <= 0 or len(sample.values) >= SAMPLE_SIZE:
                del self.samples[feature]
                warn_of_misread_text(names[feature], list(sample.values), sample.patience <= 0)
        return 0

    def renumbered(self, numbers: list[int]) -> TextCheck:
        result = TextCheck()
        result.samples = {numbers[f]: s for f, s in self.samples.items() if numbers[f] >= 0}
        return result

    def transfer(self, archive: Archive) -> None:
        samples = []
        sample: Sample
        for feature, sample in self.samples.items():
            samples.append((feature, sample.patience, list(sample.values)))
        for feature, patience, texts in archive.items("schema.samples", samples):
            self.samples[feature] = Sample(patience, list(map(str, texts)))
