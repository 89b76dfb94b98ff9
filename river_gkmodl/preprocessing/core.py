"""The core of the discretizer: it turns rows into their parts."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.river_gkmodl._data.batch import Batch
from cython.cimports.river_gkmodl._data.reading import read_row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.additive.features import FeatureState
from cython.cimports.river_gkmodl._model.additive.settings import Settings
from cython.cimports.river_gkmodl._model.losses.targets import Classes
from cython.cimports.river_gkmodl._modl.partitions.partition import Partition
from cython.cimports.river_gkmodl._util.buffers import doubles_from
from cython.cimports.river_gkmodl._util.values import is_missing
from cython.cimports.river_gkmodl.naive_bayes.core import AdditiveCore

from river_gkmodl._data.derived import Derived
from river_gkmodl._io.state import require
from river_gkmodl._model.losses.targets import positive_class
from river_gkmodl.preprocessing.outputs import outputs_by_key

# Only features in this share of the rows are reported missing, so that sparse rows stay sparse.
EXPECTED_SHARE = 1.0 / 16


@cython.no_gc
@cython.cclass
class BinningCore(AdditiveCore):
    """`expected` lists the features whose absence is an output of its own.

    The log-odds of `plain_class`, unless it is -1, go under the feature's own name.
    """

    def __init__(self, schema: Schema, settings: Settings, output: str) -> None:
        AdditiveCore.__init__(self, schema, settings, Classes(None, False, bool(schema.monotonic)))
        self.output = output
        self.plain_class = 0
        self.expected: list[Any] = []
        self.cache: dict[Any, Any] = {}

    def after_learning(self, refreshed: cython.bint) -> cython.int:
        n_refreshes = self.model.n_refreshes
        if self.plain_class == 0:
            self.plain_class = positive_class(self.target.labels)
        AdditiveCore.after_learning(self, refreshed)
        if refreshed or self.model.n_refreshes != n_refreshes:
            self.after_refresh()
        return 0

    def after_refresh(self) -> None:
        self.cache = {}
        expected, fewest = [], EXPECTED_SHARE * self.model.statistics.n_rows
        for feature, state in enumerate(self.model.features.states):
            if self.has_missing_part(feature) and state.n_rows >= fewest:
                expected.append(feature)
        self.expected = expected

    def partition_of(self, feature: cython.int) -> Partition:
        state: FeatureState = self.model.features.state(feature)
        return None if state is None else state.partition

    def has_missing_part(self, feature: cython.int) -> bool:
        partition = self.partition_of(feature)
        return partition is not None and partition.missing >= 0

    def outputs_of(self, feature: cython.int) -> list[Any]:
        partition, labels = self.partition_of(feature), self.target.labels
        cached = self.cache.get(feature)
        if cached is None or cached[0] is not partition or cached[1] != len(labels):
            outputs = self.outputs_for(
                self.schema.label_of(feature), self.schema.kind_of(feature), partition
            )
            cached = self.cache[feature] = partition, len(labels), outputs
        return cached[2]

    def outputs_for(self, name: Any, kind: int, partition: Partition | None) -> list[Any]:
        return outputs_by_key(
            self.output, name, kind, partition, self.target.labels, self.plain_class
        )

    def output_keys(self) -> list[Any]:
        """(name, key) for each output of every known feature."""
        keys = []
        for feature, name in enumerate(self.schema.names):
            for key, _ in self.outputs_of(feature):
                keys.append((name, key))
        return keys

    def renumber(self, numbers: list[int]) -> None:
        AdditiveCore.renumber(self, numbers)
        self.after_refresh()

    def emit(self, result: dict[Any, Any], feature: cython.int, value: float) -> cython.int:
        partition = self.partition_of(feature)
        part = -1 if partition is None else partition.part_of(value)
        values: list[Any]
        if part >= 0 or not isnan(value):
            for key, values in self.outputs_of(feature):
                result[key] = values[part if part >= 0 else len(values) - 1]
        return 0

    def transform_one(self, x: Any) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        feature: cython.int
        with self.lock:
            row = read_row(self.schema, x, False)
            for name, value in x.items():
                feature = self.schema.find(name)
                if feature >= 0:
                    if not isnan(row.value_of(feature)):
                        self.emit(result, feature, row.value_of(feature))
                elif not is_missing(value):
                    for key, values in self.outputs_for(
                        name, self.schema.infer_kind(name, value), None
                    ):
                        result[key] = values[0]
            for k in range(row.size):
                if type(self.schema.names[row.features.data[k]]) is Derived:
                    self.emit(result, row.features.data[k], row.values.data[k])
            for feature in self.expected:
                if isnan(row.value_of(feature)):
                    self.emit(result, feature, NAN)
        return result

    def transform_many(self, columns: dict[Any, Any], n_rows: cython.Py_ssize_t) -> dict[Any, Any]:
        """Columns that hold None, or log-odds of 0, where `transform_one` leaves a key out."""
        with self.lock:
            batch = Batch(self.schema, columns, n_rows)
            typed = batch.by_feature()
            new_kinds = {name: kind for name, kind, _ in batch.newcomers}
            result = {}
            for name in columns:
                if self.schema.find(name) < 0:
                    is_absent = ~batch.presence(batch.names.index(name))
                    for key, values in self.outputs_for(name, new_kinds.get(name, 0), None):
                        result[key] = take(values, np.zeros(n_rows, int), is_absent)
                else:
                    result |= self.columns_of(self.schema.find(name), typed, n_rows)
            given = {self.schema.find(name) for name in columns}
            for feature in sorted({*typed, *self.expected} - given):
                result |= self.columns_of(feature, typed, n_rows)
            return result

    def columns_of(self, feature: int, typed: dict[int, Any], n_rows: int) -> dict[Any, Any]:
        values = typed[feature] if feature in typed else np.full(n_rows, NAN)
        parts = parts_of(self.partition_of(feature), values)
        left_out = np.isnan(values) & ((parts < 0) | (feature not in self.expected))
        return {key: take(outputs, parts, left_out) for key, outputs in self.outputs_of(feature)}

    def transfer(self, archive: Archive) -> None:
        AdditiveCore.transfer(self, archive)
        self.plain_class = archive.integer("binning.plain_class", self.plain_class, -1, 1)
        self.expected = archive.items("binning.expected", self.expected)
        for feature in self.expected:
            require(
                type(feature) is int and 0 <= feature < len(self.schema.names), "no such feature"
            )


def parts_of(partition: Partition | None, values: Any) -> Any:
    cells = doubles_from(values)
    for i in range(cells.size):
        cells.data[i] = -1 if partition is None else partition.part_of(cells.data[i])
    return cells.to_array(cells.size).astype(np.intp)


def take(values: list[Any], parts: Any, left_out: Any) -> Any:
    if isinstance(values[0], float):
        return np.where(left_out, 0.0, np.array(values)[parts])
    taken = np.array(values, object)[parts]
    taken[left_out] = None
    return taken.tolist()
