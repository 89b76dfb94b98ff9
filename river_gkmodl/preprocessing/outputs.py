"""What the discretizer emits for each part of a feature."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from river_gkmodl._data.row import Kind
from river_gkmodl._modl.partitions import naming
from river_gkmodl._modl.partitions.odds import log_odds, pad
from river_gkmodl._modl.partitions.partition import Partition
from river_gkmodl._util.text import distinct_names

OUTPUTS = ("interval", "index", "log_odds")


def outputs_by_key(
    output: str,
    name: Hashable,
    kind: int,
    partition: Partition | None,
    labels: list[Any],
    plain_class: int,
) -> list[tuple[Any, list[Any]]]:
    """Each output key of a feature, with a value per part and a last one that part -1 finds."""
    if output == "interval":
        if partition is None:
            return [
                (name, [naming.EVERY_CATEGORY if kind == Kind.CATEGORY else naming.EVERY_NUMBER])
            ]
        return [(name, [*naming.part_names(partition, kind), naming.UNSEEN])]
    if output == "index":
        return [(name, [0] if partition is None else [*range(partition.n_parts), -1])]
    if partition is None:
        by_class = [[0.0]] * max(len(labels), 1)
    else:
        table = log_odds(pad(partition.class_counts(), len(labels)))
        by_class = [[*values, 0.0] for values in table.T.tolist()]
    plain = [(name, by_class[plain_class])] if plain_class >= 0 else []
    if len(labels) <= 2:
        return plain
    texts = distinct_names(labels)
    keys = [f"{name}|{text}" if isinstance(name, str) else (name, text) for text in texts]
    return [*plain, *zip(keys, by_class, strict=True)]
