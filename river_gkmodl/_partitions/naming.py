"""Readable names for the parts of a partition."""

from __future__ import annotations

from typing import Any

from river_gkmodl._partitions.partition import Partition
from river_gkmodl._support.text import distinct_names, format_cuts

MISSING = "missing"
EVERY_NUMBER = "(-inf, inf)"
EVERY_CATEGORY = "any"
UNSEEN = "unseen"
MOST_SHOWN = 4


def members_by_part(partition: Partition) -> list[list[Any]]:
    """The categories known by name in each part, heaviest first."""
    members: list[list[Any]] = [[] for _ in range(partition.n_parts)]
    for key, category in partition.members or ():
        members[partition.part_of(key)].append(category)
    return members


def part_names(partition: Partition) -> list[str]:
    """A different name for each part."""
    names = _group_names(partition) if partition.nominal else interval_names(partition.cuts())
    names += [""] * (partition.n_parts - len(names))
    if partition.missing >= 0:
        shared = names[partition.missing]
        names[partition.missing] = f"{shared} or {MISSING}" if shared else MISSING
    return names


def branch_names(split: Partition, fallback: int) -> list[str]:
    """What each branch of a tree takes. The values with no part go to branch `fallback`."""
    names = part_names(split)
    if split.nominal and split.other < 0:
        names[fallback] += f" or {UNSEEN}"
    if split.missing < 0:
        names[fallback] += f" or {MISSING}"
    return names


def interval_names(cuts: list[float]) -> list[str]:
    bounds = format_cuts(cuts)
    highs = [*(f"{bound}]" for bound in bounds), "inf)"]
    return [f"({low}, {high}" for low, high in zip(["-inf", *bounds], highs, strict=True)]


def _group_names(partition: Partition) -> list[str]:
    shown = [members[:MOST_SHOWN] for members in members_by_part(partition)]
    texts = iter(distinct_names(category for members in shown for category in members))
    names = []
    for part, (members, size) in enumerate(zip(shown, partition.group_sizes(), strict=True)):
        words = sorted(next(texts) for _ in members)  # so a name outlasts a change of rank
        if size > len(members):
            words.append("..." if members else f"group {part}")
        name = "{" + ", ".join(words) + "}" if words else ""
        if part == partition.other:
            name = f"{name} or other" if name else "other"
        names.append(f"{name} ({part})" if name and name in names else name)
    return names
