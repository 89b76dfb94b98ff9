"""Readable names for the parts of a partition."""

from __future__ import annotations

from typing import Any

from river_gkmodl._data.row import Kind
from river_gkmodl._data.times import ASPECTS, WEEKDAYS, datetime_at, hours_of, spell_datetime
from river_gkmodl._modl.partitions.partition import Partition
from river_gkmodl._util.text import distinct_names, format_cuts
from river_gkmodl._util.values import category_key

MISSING = "missing"
EVERY_NUMBER = "(-inf, inf)"
EVERY_CATEGORY = "any"
UNSEEN = "unseen"
MOST_SHOWN = 4
_UNORDERED = (Kind.CATEGORY, Kind.TAGS)


def members_by_part(partition: Partition) -> list[list[Any]]:
    """The categories known by name in each part, heaviest first."""
    members: list[list[Any]] = [[] for _ in range(partition.n_parts)]
    for key, category in partition.members or ():
        members[partition.part_of(key)].append(category)
    return members


def part_names(partition: Partition, kind: int = Kind.NUMBER) -> list[str]:
    """A different name for each part."""
    if kind == Kind.TAG and partition.n_parts == 2 and partition.missing >= 0:
        return ["no" if part == partition.missing else "yes" for part in range(2)]
    cuts = partition.cuts()
    bounds = list(map(spell_datetime, cuts)) if kind == Kind.DATETIME else []
    if len(set(bounds)) < len(cuts):
        bounds = format_cuts(cuts, partition.digits)
    names = _group_names(partition) if partition.nominal else _interval_names(bounds)
    names += [""] * (partition.n_parts - len(names))
    if partition.missing >= 0:
        shared = names[partition.missing]
        names[partition.missing] = f"{shared} or {MISSING}" if shared else MISSING
    return names


def branch_names(split: Partition, fallback: int, kind: int = Kind.NUMBER) -> list[str]:
    """What each branch of a tree takes. The values with no part go to branch `fallback`."""
    names = part_names(split, kind)
    if split.nominal and split.other < 0:
        names[fallback] += f" or {UNSEEN}"
    if split.missing < 0:
        names[fallback] += f" or {MISSING}"
    return names


def part_name(partition: Partition | None, kind: int, value: float) -> str:
    is_missing = value != value
    if partition is None:
        return MISSING if is_missing else EVERY_CATEGORY if kind in _UNORDERED else EVERY_NUMBER
    return [*part_names(partition, kind), MISSING if is_missing else UNSEEN][
        partition.part_of(value)
    ]


def datetime_part_name(partitions: list[Partition | None], days: float) -> str:
    """The parts of a moment's place in time and of its aspects, where those are cut."""
    own, moment = partitions[0], datetime_at(days)
    if moment is None:
        return part_name(own, Kind.DATETIME, days)
    names = [] if own is None else [part_name(own, Kind.DATETIME, days)]
    values: Any = hours_of(moment), WEEKDAYS[moment.weekday()], moment.month, moment.day
    for (aspect, kind), partition, value in zip(ASPECTS, partitions[1:], values, strict=True):
        if partition is not None:
            key = category_key(value) if kind == Kind.CATEGORY else value
            names.append(f"{aspect} {part_name(partition, kind, key)}")
    return ", ".join(names) or EVERY_CATEGORY


def _interval_names(bounds: list[str]) -> list[str]:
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
