"""What only trees from version 0.2 need: they could split on weighted sums of features."""

from __future__ import annotations

import operator
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import fabs, isnan
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._data.row import DIRECTION, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._util.buffers import doubles, ints
from cython.cimports.river_gkmodl._util.loops import add_multiple, dot
from cython.cimports.river_gkmodl.tree.basis import Basis
from cython.cimports.river_gkmodl.tree.node import Node

from river_gkmodl._io.state import LARGEST, require
from river_gkmodl.tree.node import walk


@cython.no_gc
@cython.cclass
class OldDirections:
    """A direction is a weighted sum of a row's point in the basis, and is a feature of its own.

    `coefficients` has, for each, one per feature of the basis and then an intercept. They stay as
    they were saved, and so does their basis, until drift replaces the root. New trees have none.
    """

    def __init__(self, schema: Schema, basis: Basis) -> None:
        self.schema, self.basis = schema, basis
        self.size, self.features, self.coefficients = 0, ints(0), doubles(0)

    def extend(self, row: Row) -> None:
        """Add the directions to a row that has its point."""
        width = self.basis.size
        for direction in range(self.size):
            feature, coefficients = self.features.data[direction], self.coefficients_of(direction)
            if isnan(row.value_of(feature)):  # else a spoiled state could overfill the row
                row.extend(feature, coefficients[width] + dot(coefficients, row.point.data, width))

    def drop_unless_used(self, root: Node) -> None:
        if not set(map(operator.attrgetter("feature"), walk(root))) & set(self.feature_list()):
            self.size = 0

    def renumber(self, numbers: list[int]) -> None:
        for direction in range(self.size):
            self.features.data[direction] = numbers[self.features.data[direction]]

    def coefficients_of(self, direction: cython.int) -> cython.p_double:
        return self.coefficients.data + direction * (self.basis.size + 1)

    def feature_list(self) -> list[int]:
        kinds = np.array(self.schema.kinds.to_list(len(self.schema.names)), int)
        return np.flatnonzero(kinds == DIRECTION).tolist()

    def terms(self, feature: cython.int) -> tuple[list[tuple[int, float, float, float]], float]:
        """A direction's (feature, strength, slope, centre) in users' units, and its intercept."""
        for direction in range(self.size):
            if self.features.data[direction] == feature:
                row, scales, terms = self.coefficients_of(direction), self.basis.scales(), []
                for k in range(self.basis.size):
                    centre, unit = scales[k]
                    terms.append((self.basis.features.data[k], abs(row[k]), row[k] / unit, centre))
                return terms, row[self.basis.size]
        return [], 0.0

    def coefficient_table(self) -> dict[int, Any]:
        """Each direction's coefficients, by its feature."""
        table = self.coefficients.to_array(self.size * (self.basis.size + 1))
        return dict(
            zip(
                self.features.to_list(self.size),
                table.reshape(-1, self.basis.size + 1),
                strict=True,
            )
        )

    def pass_on_credit(self, credits: Contributions, row: Row) -> None:
        """Pass each direction's line to its features, by the sizes of their terms in it."""
        basis, point = self.basis, row.point.data
        for direction in range(self.size):
            coefficients = self.coefficients_of(direction)
            line = credits.line(self.features.data[direction])
            size = 0.0
            for k in range(basis.size):
                size += fabs(coefficients[k]) * (fabs(point[k]) + 1e-9)
            for k in range(basis.size if size > 0 else 0):
                share = fabs(coefficients[k]) * (fabs(point[k]) + 1e-9) / size
                add_multiple(credits.line(basis.features.data[k]), line, share, credits.n_scores)
        for feature in range(credits.n_features):
            if row.kinds.data[feature] == DIRECTION:
                memset(credits.line(feature), 0, 8 * credits.n_scores)

    def transfer(self, archive: Archive) -> None:
        n_features = len(self.schema.names)
        size = self.size = archive.integer("basis.n_directions", self.size, 0, n_features)
        self.features = archive.integers(
            "directions.features", self.features, size, 0, n_features - 1
        )
        require(set(self.features.to_list(size)) <= set(self.feature_list()), "no direction")
        n_cells = size * (self.basis.size + 1)
        self.coefficients = archive.array(
            "directions.coefficients", self.coefficients, n_cells, -LARGEST, LARGEST
        )
