"""What the discretizer emits for each part of a feature."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from river_gkmodl._data.row import Kind
from river_gkmodl._model.losses.targets import positive_class
from river_gkmodl._modl.partitions import naming
from river_gkmodl._modl.partitions.odds import log_odds, pad
from river_gkmodl._util.text import distinct_names

OUTPUTS = ("interval", "index", "log_odds")


def outputs_by_key(
    output: str,
    name: Hashable,
    kind: int,
    partition: Any,
    labels: list[Any],
    keeps_plain_key: bool,
    in_full: int,
) -> list[tuple[Any, list[Any]]]:
    """Each output key of a feature, with a value per part and a last one that part -1 finds."""
    if output == "interval":
        if partition is None:
            return [
                (name, [naming.EVERY_CATEGORY if kind == Kind.CATEGORY else naming.EVERY_NUMBER])
            ]
        return [(name, [*naming.part_names(partition, kind, in_full), naming.UNSEEN])]
    if output == "index":
        return [(name, [0] if partition is None else [*range(partition.n_parts), -1])]
    if partition is None:
        by_class = [[0.0]] * max(len(labels), 1)
    else:
        table = log_odds(pad(partition.class_counts(), len(labels)))
        by_class = [[*values, 0.0] for values in table.T.tolist()]
    plain = [(name, by_class[positive_class(labels)])]  # it keeps its class when a third arrives
    if len(labels) <= 2:
        return plain
    texts = distinct_names(labels)
    keys = [f"{name}|{text}" if isinstance(name, str) else (name, text) for text in texts]
    return [*(plain if keeps_plain_key else []), *zip(keys, by_class, strict=True)]
