"""Tables of what a model with one partition per feature has learned."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from river_gkmodl._data.derived import is_direction
from river_gkmodl._estimator.base import CoreOwner
from river_gkmodl._model.additive.features import FeatureState
from river_gkmodl._modl.partitions import naming
from river_gkmodl._modl.partitions.odds import log_odds, pad
from river_gkmodl._util.text import Report


class Reporting(CoreOwner):
    """All reports show the partitions in use, which are those of the last refresh."""

    @property
    def levels(self) -> dict[Hashable, float]:
        """Each feature's MODL level, highest first: 0 if it tells nothing, near 1 if all."""
        return {row["feature"]: row["level"] for row in self.feature_table()}

    def cuts(self, feature: Hashable) -> list[float]:
        """The increasing cuts of a numeric feature. A value equal to a cut falls below it."""
        state = self._core.exclusively(self._state, feature)
        if state.summary.nominal:
            raise ValueError(f"feature {feature!r} holds categories: see partition_table")
        partition = state.partition
        return [] if partition is None else partition.cuts()

    def feature_table(self) -> list[dict[str, Any]]:
        """A row per feature, by decreasing level. The list prints as a table.

        The keys are `feature`, `type`, `level`, `parts`, `weight` (in the prediction), `size` (the
        tuples or categories kept) and `error` (the proven rank error, 0 for categories).
        """
        return self._core.exclusively(self._feature_table)

    def partition_table(self, feature: Hashable) -> list[dict[str, Any]]:
        """A row per interval or group of a feature. The list prints as a table.

        The keys are `part` (its name) and `count`, then `counts`, `shares` and `log_odds`, each a
        dict by class, or a regressor's `mean`. `contribution` is what the part now adds to the
        scores; a regressor's linear term comes on top. A discretizer has none. A nominal feature
        also has `values`: its known categories, heaviest first.
        """
        return self._core.exclusively(self._partition_table, feature)

    def _whole_table(self, feature: Hashable) -> Report:
        """Rare values vote without a part of their own, so they add a row for each vote."""
        table, state, core = self._partition_table(feature), self._state(feature), self._core
        votes = core.model.features.weak_votes(state) if "contribution" in table[0] else []
        if votes and not state.summary.nominal:  # a rare word votes by its presence
            [(_, _, vote)] = votes
            table[0]["contribution"] = self._with_vote(table[0]["contribution"], vote)
        elif votes:
            other = state.partition.other if state.partition else 0
            base = (
                table[other]["contribution"]
                if other >= 0
                else self._with_vote(None, 0 * votes[0][2])
            )
            blank = dict.fromkeys(table[0])
            table[other]["values"] = table[other]["values"] if state.partition else []
            for _, value, vote in votes:
                own = {"part": f"{{{value}}}", "contribution": self._with_vote(base, vote)}
                table.append(blank | own | {"values": [value]})
        return table

    def _with_vote(self, contribution: Any, vote: Any) -> Any:
        if self._core.model.statistics.is_regression:
            return (contribution or 0.0) + float(vote[0])
        labels = self._core.target.labels
        cells = pad(vote[None], len(labels))[0].tolist()
        return {
            y: (contribution or {}).get(y, 0.0) + cell
            for y, cell in zip(labels, cells, strict=True)
        }

    def _parts_over_summary(self, feature: Hashable) -> tuple[Report, list[Any]]:
        """`partition_table`, and for each part the class counts of the summary's bins in it."""

        def snapshot() -> tuple[Report, list[Any]]:
            state, table = self._state(feature), self._partition_table(feature)
            points, counts = state.summary.tuples()
            if not len(points) and state.partition is not None:  # a predictor has only the parts
                cells = pad(state.partition.class_counts(), self._core.target.n_counts)
                return table, list(self._core.given_weights() * cells[:, None])
            counts = self._core.given_weights() * pad(counts, self._core.target.n_counts)
            partition = state.partition
            parts = np.array([partition.part_of(point) if partition else 0 for point in points])
            return table, [counts[parts == part] for part in range(len(table))]

        return self._core.exclusively(snapshot)

    def _state(self, feature: Hashable) -> Any:
        state = self._core.model.features.state(self._core.schema.find_label(feature))
        if state is None:
            raise KeyError(f"feature {feature!r} has not been seen")
        return state

    def _states(self) -> list[tuple[Hashable, Any]]:
        schema = self._core.schema
        return [
            (schema.label_of(feature), state)
            for feature, state in enumerate(self._core.model.features.states)
            if state is not None and not is_direction(schema.names[feature])
        ]

    def _weight(self, state: FeatureState) -> float:
        model = self._core.model
        return model.vote_scale() * model.terms.weight_of(
            state.feature, model.settings.first_weight
        )

    def _feature_table(self) -> Report:
        rows = [
            {
                "feature": name,
                "type": "nominal" if state.summary.nominal else "numeric",
                "level": state.level,
                "parts": 1 if state.partition is None else state.partition.n_parts,
                "weight": self._weight(state),
                "size": state.summary.size,
                "error": 0.0 if state.summary.nominal else state.summary.error(),
            }
            for name, state in self._states()
        ]
        return Report(sorted(rows, key=lambda row: -row["level"]))

    def _partition_table(self, feature: Hashable) -> Report:
        state, statistics = self._state(feature), self._core.model.statistics
        nominal, partition = state.summary.nominal, state.partition
        n_counts, n_scores = self._core.target.n_counts, self._core.target.n_scores
        if partition is None:
            names = [naming.EVERY_CATEGORY if nominal else naming.EVERY_NUMBER]
            counts, evidence = np.array([statistics.class_counts()]), np.zeros((1, n_scores))
            members = [[value for _, value in state.summary.known_values()]] if nominal else []
        else:
            names = naming.part_names(partition, state.kind)
            counts = partition.class_counts()
            evidence = self._core.model.terms.tables()[state.feature][2]
            members = naming.members_by_part(partition)
        unit = self._core.weighing.unit
        counts = pad(counts, n_counts) * (self._core.given_weights() / unit)
        adds = self._core.model.vote_scale() * pad(evidence, n_scores) + 0.0
        totals = counts[:, 0] if statistics.is_regression else counts.sum(axis=1)
        cells: dict[str, Any] = {"part": names, "count": (unit * totals).tolist()}
        divisors = np.where(totals > 0, totals, 1)
        if statistics.is_regression:
            cells["mean"] = (self._core.target.origin + counts[:, 1] / divisors).tolist()
            cells["contribution"] = adds[:, 0].tolist()
        else:
            tables = {
                "counts": unit * counts,
                "shares": counts / divisors[:, None],
                "log_odds": log_odds(counts),
            }
            tables |= {"contribution": adds} if hasattr(self, "explain_one") else {}
            labels = self._core.target.labels
            for key, table in tables.items():
                cells[key] = [dict(zip(labels, row, strict=True)) for row in table.tolist()]
        cells |= {"values": members} if nominal else {}
        return Report(
            dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)
        )
