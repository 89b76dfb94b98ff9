"""The pattern sampler."""

from __future__ import annotations

import collections
import math
import random
import reprlib
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from river import base

from river_gkmodl._io.archive import Archive
from river_gkmodl._io.saved import Saved
from river_gkmodl._util import arguments
from river_gkmodl._util.lock import Lock
from river_gkmodl._util.text import Report
from river_gkmodl._util.values import is_missing
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.patterns._covers import Covers
from river_gkmodl.patterns._drawing import Drawing
from river_gkmodl.patterns._measures import NO_LIMIT, POWERS, SINGLE_RECORD, Sizes
from river_gkmodl.patterns._names import pattern_name
from river_gkmodl.patterns._selection import Pattern, in_fixed_order, select
from river_gkmodl.patterns._top import RuleSearch, top_itemsets
from river_gkmodl.patterns._transactions import Transactions
from river_gkmodl.patterns._window import Window

Items = Iterable[Hashable]
LONG_PATTERN = 4  # items


class PatternSampler(Saved, base.Base):
    """Draws sets of items in exact proportion to a measure on the latest records.

    This is the two-step sampling of Boley, Lucchese, Paurat and Gärtner (KDD 2011). No pattern is
    ever enumerated, and there is no minimum support to choose.

    Parameters
    ----------
    measure
        "frequency" (the support), "area" (support times length), "squared_frequency",
        "squared_area" or "discriminativity" (records of a class that hold the pattern, times
        records of other classes that do not).
    window_size
        The number of records to keep. None keeps them all.
    min_length, max_length
        Limits on the number of items in a pattern.
    positive_class
        The class to discriminate. None sums over every class against the rest.
    item_weights
        A weight for some items; the others weigh 1. Frequency is multiplied by the product of a
        pattern's weights, and area takes their sum in place of the length.
    seed
        Makes the draws reproducible.

    Examples
    --------
    >>> from river_gkmodl.patterns import PatternSampler
    >>> sampler = PatternSampler(measure="discriminativity", positive_class="tea", seed=0)
    >>> for _ in range(10):
    ...     sampler.update(["milk", "scone"], "tea")
    ...     sampler.update(["milk", "oats"], "breakfast")
    >>> all("scone" in pattern for pattern in sampler.sample(100))
    True
    >>> sampler.support({"milk"}), sampler.fisher_score({"scone"})
    (20.0, inf)
    """

    _drawing: Drawing | None
    _covers: Covers | None
    _saved_debt: float

    def __init__(
        self,
        measure: str = "frequency",
        *,
        window_size: int | None = 10_000,
        min_length: int = 0,
        max_length: int | None = None,
        positive_class: Hashable = None,
        item_weights: Mapping[Any, float] | None = None,
        seed: int | None = None,
    ) -> None:
        arguments.check_choice("measure", measure, POWERS)
        arguments.check_int("window_size", window_size, 1, optional=True)
        arguments.check_int("min_length", min_length, 0)
        arguments.check_int("max_length", max_length, min_length, optional=True)
        if positive_class is not None and measure != "discriminativity":
            raise ValueError("positive_class needs measure='discriminativity'")
        self.measure = self._measure = measure
        self.window_size = window_size
        self.min_length = min_length
        self.max_length = max_length
        self.positive_class = self._positive_class = positive_class
        self.item_weights = item_weights
        self.seed = seed
        longest = NO_LIMIT if max_length is None else int(max_length)
        sizes = Sizes(POWERS[measure], int(min_length), longest)
        self._window = Window(str(measure), sizes, self._checked_item_weights(), window_size)
        self._rng = random.Random(arguments.check_seed(seed))
        self._lock = Lock()
        self._reset_snapshots()

    def update(self, items: Items, label: Hashable = None, *, w: float = 1.0) -> None:
        """Add a record, and drop the oldest if the window is full. A repeated item counts once.

        None and NaN are padding, not items.
        """
        w = 1.0 if type(w) is float and w == 1 else arguments.check_weight(w)
        if w == 0:
            return
        if w != 1:
            self._check_takes_weights("a weight w other than 1")
        values = _distinct("record", items)
        hash(label)
        if is_missing(label):
            if self._measure == "discriminativity":
                raise ValueError("the label is missing: discriminativity needs one for each record")
            label = None
        with self._lock:
            self._window.add(values, label, w)
            self._reset_snapshots()

    def sample(self, k: int = 1) -> list[Pattern]:
        """Draw `k` patterns independently, so with repeats."""
        arguments.check_int("k", k, 0)
        with self._lock:
            self._check_not_empty()
            if self._drawing is None:
                self._drawing = Drawing(self._window, self._positive_class, self._saved_debt)
            return self._drawing.draw(int(k), self._rng.getrandbits(64))

    def top_patterns(self, k: int = 20, min_length: int = 2) -> list[dict[str, Any]]:
        """The `k` itemsets of highest support in the window, exactly. The list prints as a table.

        The keys are `items` (a frozenset), `pattern` (its name), `support` and `frequency` (its
        share of the window). The sampler's measure and lengths play no part.
        """
        arguments.check_int("k", k, 1)
        arguments.check_int("min_length", min_length, 1)
        table, rows = self._transactions(), Report()
        for itemset, support in top_itemsets(table, int(k), int(min_length)):
            items = frozenset(table.values[item] for item in itemset)
            shown = {"items": items, "pattern": pattern_name(items), "support": support}
            rows.append(shown | {"frequency": support / float(table.weights.sum())})
        return rows

    def rules(self, k: int = 20, min_confidence: float = 0.5) -> list[dict[str, Any]]:
        """The `k` rules of highest support that reach a confidence, and are more than chance.

        The keys are `antecedent` and `consequent` (frozensets, the second of one item), `support`,
        `confidence` and `lift`. The list prints as a table.

        Every rule of two items is tried. Those of three are tried from the highest support down,
        for about a second. Among more than 12 items, a longer one must add an item to another.
        """
        arguments.check_int("k", k, 1)
        min_confidence = arguments.check_share("min_confidence", min_confidence)
        table = self._transactions()
        return Report(
            rule._asdict()
            | {"antecedent": frozenset(table.values[item] for item in rule.antecedent)}
            | {"consequent": frozenset([table.values[rule.consequent]])}
            for rule in RuleSearch(table, int(k), min_confidence).run()
        )

    def _transactions(self) -> Transactions:
        with self._lock:
            self._check_not_empty()
            return Transactions(self._window)

    def support(self, pattern: Items) -> float:
        """The number of records that hold every item of a pattern, or their total weight."""
        pattern = _distinct("pattern", pattern)
        covers = self._index([pattern])
        return covers.weight(covers.of(pattern))

    def fisher_score(self, pattern: Items) -> float:
        """A pattern's variance between the classes over that within them: inf if it parts them."""
        pattern = _distinct("pattern", pattern)
        covers = self._index([pattern], needs_labels=True)
        return covers.describe(covers.of(pattern))[1]

    def measures(self, pattern: Items) -> dict[str, float]:
        """Each measure of a pattern, in the units of `support`, with `item_weights` applied.

        "discriminativity" and "fisher_score" are there if every record has a label.
        """
        pattern = _distinct("pattern", pattern)
        return self._measures(self._index([pattern]), pattern)

    def select(
        self, patterns: Iterable[Items], *, min_frequency: float = 0.05, min_coverage: float = 0.01
    ) -> list[Pattern]:
        """The paper's choice of features among `patterns`, by decreasing Fisher score.

        A pattern must hold in `min_frequency` of the records, and in `min_coverage` of them that no
        better pattern covers.
        """
        min_frequency = arguments.check_share("min_frequency", min_frequency)
        min_coverage = arguments.check_share("min_coverage", min_coverage)
        distinct = in_fixed_order(_distinct("pattern", pattern) for pattern in patterns)
        covers = self._index(distinct, needs_labels=True)
        chosen = select(covers, distinct, min_frequency, min_coverage)
        lengths = sorted(map(len, distinct))
        if not any(chosen) and lengths and lengths[len(lengths) // 2] > LONG_PATTERN:
            warn_caller(
                f"no pattern was frequent enough: half have {lengths[len(lengths) // 2]} items or "
                "more, as draws from long records do. Give the sampler a max_length of 2 to 4",
                UserWarning,
            )
        return chosen

    def pattern_table(self, patterns: Iterable[Items], *, top: int = 10) -> list[dict[str, Any]]:
        """A row for each of the best distinct `patterns`. The list prints as a table.

        The keys are `items` (a frozenset), `pattern` (its name), `draws`, `support` and the
        sampler's measure. If every record has a label, `fisher_score` is there too and ranks the
        rows; else the measure does.
        """
        arguments.check_int("top", top, 0)
        draws = collections.Counter(_distinct("pattern", pattern) for pattern in patterns)
        covers = self._index(draws)
        shown = ["support", self._measure, *([] if None in covers.labels else ["fisher_score"])]
        scores = {pattern: self._measures(covers, pattern) for pattern in in_fixed_order(draws)}
        return Report(
            {"items": pattern, "pattern": pattern_name(pattern), "draws": draws[pattern]}
            | {key: scores[pattern][key] for key in shown}
            for pattern in sorted(scores, key=lambda pattern: -scores[pattern][shown[-1]])[:top]
        )

    def __len__(self) -> int:
        return len(self._window.records)

    def _reset_snapshots(self) -> None:
        self._drawing = self._covers = None
        self._saved_debt = 0.0

    def _index(self, patterns: Iterable[Pattern], needs_labels: bool = False) -> Covers:
        with self._lock:
            values = frozenset[Any]().union(*patterns)
            # Asking about ever-new items must not fill the memory.
            if self._covers is None or len(self._covers.by_item) > len(self._window.items) + 1000:
                self._covers = Covers(self._window.records)
            if needs_labels:
                self._check_not_empty()
                if None in self._covers.labels:
                    raise ValueError("a record's label is missing: the Fisher score needs them all")
            self._covers.index(values, self._window.items)
            return self._covers

    def _measures(self, covers: Covers, pattern: Pattern) -> dict[str, float]:
        cover = covers.of(pattern)
        support = covers.weight(cover)
        weights = sorted((self._window.item_weights or {}).get(item, 1.0) for item in pattern)
        measures = {
            "support": support,
            "frequency": support * math.prod(weights) if support else 0.0,
            "area": support * sum(weights),
            "squared_frequency": support**2,
            "squared_area": (support * len(pattern)) ** 2,
        }
        if None not in covers.labels:
            sizes = covers.class_weights(covers.everything)
            measures["discriminativity"] = math.fsum(
                held * (covers.total - sizes[label] - (support - held))
                for label, held in covers.class_weights(cover).items()
                if self._positive_class is None or label == self._positive_class
            )
            measures["fisher_score"] = covers.describe(cover)[1]
        return measures

    def _check_not_empty(self) -> None:
        if len(self) == 0:
            raise ValueError("the window is empty: add records with update first")

    def _check_takes_weights(self, what: str) -> None:
        if self._measure not in SINGLE_RECORD:
            raise ValueError(
                f"{what} needs the measure 'frequency' or 'area', not {self._measure!r}"
            )

    def _checked_item_weights(self) -> dict[Any, float] | None:
        if self.item_weights is None:
            return None
        self._check_takes_weights("item_weights")
        if not isinstance(self.item_weights, Mapping):
            raise ValueError(f"item_weights must map items to numbers, got {self.item_weights!r}")
        return {
            item: arguments.check_weight(weight, f"item_weights[{item!r}]")
            for item, weight in self.item_weights.items()
        }

    def _transfer(self, archive: Archive) -> None:
        with self._lock:
            plain = (([i.value for i in r.items], r.label, r.weight) for r in self._window.records)
            records = archive.items("records", plain)
            archive.generator("rng", self._rng)
            debt = archive.number(
                "debt", self._drawing.proposals.debt if self._drawing else self._saved_debt
            )
        if archive.is_reading:
            for items, label, w in records:
                self.update(items, label, w=w)
            self._saved_debt = debt

    def _can_change(self, name: str, value: Any) -> bool:
        return name != "seed"  # the records are learned again, and the generator goes on


def _distinct(what: str, items: Any) -> Pattern:
    if isinstance(items, (str, bytes, bytearray)):
        raise TypeError(
            f"a {what} must be a collection of items, got the string {reprlib.repr(items)}: "
            "split it, or put it in a list"
        )
    if isinstance(items, Mapping):
        raise TypeError(
            f"a {what} must be a collection of items, got a dict: pass its keys() or items(), "
            "or turn a row with numbers into items with an Itemizer"
        )
    try:
        distinct = frozenset(items)
    except TypeError as error:
        raise TypeError(f"a {what} must be a collection of hashable items: {error}") from None
    padding = [item for item in distinct if type(item) not in (str, int) and is_missing(item)]
    return distinct.difference(padding) if padding else distinct
