"""One search of a window for patterns that make good features."""

from __future__ import annotations

from typing import Any

from river_gkmodl.patterns._covers import Covers
from river_gkmodl.patterns._drawing import Drawing
from river_gkmodl.patterns._itemizer import holds
from river_gkmodl.patterns._measures import Sizes
from river_gkmodl.patterns._selection import Pattern, renew
from river_gkmodl.patterns._window import Window

DRAWS_PER_ROW = 32  # the paper's alpha
MOST_DRAWS = 8000
MOST_SIBLINGS = 16


class Mining:
    """`rows` are (cleaned row, label, weight), and `records` their items under today's cuts."""

    def __init__(self, rows: list[Any], records: list[list[Any]], max_length: int) -> None:
        self.rows, self.records = rows, records
        # Weights count in the selection; the draws only have to be good candidates.
        self.window = Window("discriminativity", Sizes(0, 2, max_length), None, None)
        for record, (_, label, _) in zip(records, rows, strict=True):
            self.window.add(record, label, 1.0)
        self.covers = Covers(self.window.records, [w for _, _, w in rows])

    def improve(self, live: list[Pattern], most: int, seed: int) -> list[Pattern]:
        try:
            n_draws = min(DRAWS_PER_ROW * len(self.rows), MOST_DRAWS)
            drawn = Drawing(self.window, None).draw(n_draws, seed)
        except ValueError:  # nothing in the window tells the classes apart
            return live
        self.covers.index(frozenset[Any]().union(*drawn), self.window.items)
        for item in frozenset[Any]().union(*live) - self.window.items.keys():
            bits = "".join("01"[holds(item, row)] for row, _, _ in reversed(self.rows))
            self.covers.by_item[item] = int(bits, 2)  # an interval of earlier cuts
        self.covers.index(frozenset[Any]().union(*live), self.window.items)
        chosen = renew(self.covers, live, drawn, most)
        siblings = self.siblings([pattern for pattern in chosen if pattern not in live])
        self.covers.index(frozenset[Any]().union(*siblings), self.window.items)
        return renew(self.covers, live, drawn + siblings, most) if siblings else chosen

    def siblings(self, patterns: list[Pattern]) -> list[Pattern]:
        """Other values of the same features: an interaction seldom shows in one cell alone."""
        rows = [dict(record) for record in self.records] if patterns else []
        siblings: list[Pattern] = []
        for names in dict.fromkeys(frozenset(name for name, _ in p) for p in patterns):
            cells = dict.fromkeys(
                frozenset((name, row[name]) for name in names)
                for row in rows
                if names <= row.keys()
            )
            siblings += list(cells)[:MOST_SIBLINGS]
        return siblings
