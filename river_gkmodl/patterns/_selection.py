"""Choosing among patterns: by the paper's rule, and for features that should last."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from river_gkmodl._util.values import sort_key

Pattern = frozenset[Any]

# A live pattern is replaced only by a far better one, or a downstream model would never settle.
INCUMBENT_BONUS = 2.0
# Nats, on top of naming the pattern among the candidates. More keeps out noise, and finds less.
NEWCOMER_PRICE = 0.5
STALE_GAIN = -1.0  # nats: about what a pattern that tells nothing gains
MIN_COVERAGE = 0.01


def in_fixed_order(patterns: Iterable[Pattern]) -> list[Pattern]:
    """The distinct patterns, shortest first, in an order that no hash seed affects."""
    return sorted(set(patterns), key=lambda pattern: (len(pattern), sort_key(pattern)))


def select(
    covers: Any, patterns: list[Pattern], min_frequency: float, min_coverage: float
) -> list[Pattern]:
    """Boley et al.'s selection: by decreasing Fisher score, each frequent one that covers more."""
    slack = 1 - 1e-12  # 0.07 * 100 is above 7
    scores = {pattern: covers.describe(covers.of(pattern)) for pattern in patterns}
    frequent = [p for p in patterns if scores[p][0] >= slack * min_frequency * covers.total]
    selected, uncovered = [], covers.everything
    for pattern in sorted(frequent, key=lambda pattern: -scores[pattern][1]):
        if not uncovered:
            break
        newly_covered = covers.of(pattern) & uncovered
        if covers.weight(newly_covered) >= slack * min_coverage * covers.total:
            selected.append(pattern)
            uncovered ^= newly_covered
    return selected


def renew(covers: Any, live: list[Pattern], drawn: Iterable[Pattern], most: int) -> list[Pattern]:
    """Let live patterns and new draws compete on Fisher score.

    A newcomer must cover more of the rows than the better patterns that favour its class, and each
    of its items must pay for itself by MODL's cost. So noise and mere variants stay out.
    """
    incumbents = {p for p in live if covers.gain(covers.of(p), covers.everything) > STALE_GAIN}
    candidates = list(dict.fromkeys([*live, *drawn]))
    price = math.log(len(candidates) + 1) + NEWCOMER_PRICE
    ranking = []
    for pattern in candidates:
        _, score, favoured = covers.describe(covers.of(pattern))
        if pattern in incumbents:
            ranking.append((INCUMBENT_BONUS * score, favoured, pattern))
        elif score * covers.total > price:  # a chi-square test that spares most the full one
            ranking.append((score, favoured, pattern))
    ranking.sort(key=lambda entry: -entry[0])
    chosen: list[Pattern] = []
    uncovered = [covers.everything] * len(covers.labels)
    for _, favoured, pattern in ranking:
        cover = covers.of(pattern)
        if pattern in incumbents or (
            covers.weight(cover & uncovered[favoured]) >= MIN_COVERAGE * covers.total
            and all(covers.gain(cover, covers.of(pattern - {item})) > price for item in pattern)
        ):
            chosen.append(pattern)
            uncovered[favoured] &= ~cover
            if len(chosen) == most:
                break
    return chosen
