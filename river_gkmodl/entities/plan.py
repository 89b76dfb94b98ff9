"""Which series a row reads and adds to, and what the features that they give are called."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple

from river_gkmodl.entities.sums import Family

MOST_NUMBERS, MOST_CATEGORIES, MOST_CLASSES = 8, 4, 4
# A row's keys are these, then those of its categories, and then those of its entities.
STREAM, EVENT, HOUR, WEEKDAY, WEEK, FIRST_CATEGORY = range(6)
FIRST_ENTITY = FIRST_CATEGORY + MOST_CATEGORIES
SEASONS = {HOUR: "at this hour", WEEKDAY: "on this weekday", WEEK: "in this week of the year"}
# In days, or if negative in the series' own mean gaps, which suit any unit and any pace.
ACTIVITY_SPANS = {True: (-4, 1 / 24, 1, 14), False: (-4, -1 / 4, -32, -256)}
LABEL_SPANS = {True: (-48, 1 / 8, 2, 14), False: (-48, -1, -6, -400)}
SPAN_NAMES = {1 / 24: "an hour", 1 / 8: "3 hours", 1: "a day", 2: "2 days", 14: "2 weeks"}


class Source(NamedTuple):
    """A series for each value of two keys, whose features start at `offset`.

    `subject` numbers its class or its number. Means are shrunk towards the feature at `prior`, or
    not if that is -1. A rating is one of a `group`, whose sum has two features from `prior` on, and
    it enters that with a `sign`.
    """

    family: int
    first: int
    second: int
    subject: int
    offset: int
    prior: int
    sign: int
    group: int
    is_of_entity: bool


class Plan:
    """It only grows, so features keep their places. A name is None where a place is scratch."""

    def __init__(self, entities: list[Hashable], has_dates: bool) -> None:
        self.has_dates, self.n_entities = has_dates, len(entities)
        self.sources: list[Source] = []
        self.names: list[str | None] = []
        self.steps: list[tuple[str, Any]] = []
        self.numbers: list[Hashable] = []
        self.categories: list[Hashable] = []
        self.outcomes: list[Any] = []
        self._means: dict[tuple[int, int], int] = {}
        self._titles = {key: str(name) for key, name in enumerate(entities, FIRST_ENTITY)}
        self._owners = list(self._titles) or [STREAM]
        self._pairs = list(itertools.combinations(self._owners[:3], 2)) * (len(entities) > 2)
        self._titles |= {STREAM: "all rows", EVENT: " and ".join(map(str, entities))}
        for key in self._owners:
            spans = [f"events in {_span(span)}" for span in ACTIVITY_SPANS[has_dates]]
            names = ["events", "time since the last event", "time since the first event", *spans]
            self._add(Family.ACTIVITY, key, STREAM, 0, names)
        for pair in [(EVENT, STREAM)] * (len(entities) > 1) + self._pairs:
            self._add(Family.VISITS, *pair, 0, ["events", "time since the last event"])

    def take(self, step: str, name: Any) -> None:
        """Add a "number", a "category" or an "outcome": a class, or None for a number."""
        self.steps.append((step, name))
        if step == "number":
            self.numbers.append(name)
            for key in self._owners:
                names = [f"{name} against its usual", f"{name} against its last", None]
                names.append(f"recent {name} against its usual")
                self._add(Family.NUMBER, key, STREAM, len(self.numbers) - 1, names)
        elif step == "category":
            self.categories.append(name)
            for subject in range(len(self.outcomes)):
                self._add_category(len(self.categories) - 1, subject)
        else:
            self.outcomes.append(name)
            self._add_labels(len(self.outcomes) - 1)
            self._add_ratings(len(self.outcomes) - 1)
            for place in range(len(self.categories)):
                self._add_category(place, len(self.outcomes) - 1)

    def _add_labels(self, subject: int) -> None:
        label, mean = self._words(subject)
        latest = [mean, f"last {label}", None if subject else "age of the last label"]
        latest += [f"{mean} in the last {n} or so" for n in (3, 12)]
        faded = [f"{mean} in {_span(span)}" for span in LABEL_SPANS[self.has_dates]]
        overall = self._means[STREAM, subject] = len(self.names)
        # The stream's own mean only settles, so it would tell a model how early a row came.
        self._add(Family.LABELS, STREAM, STREAM, subject, [None, *latest[1:], *faded])
        for key in [*self._owners, *[EVENT] * (self.n_entities > 1)]:
            if key != STREAM:
                self._means[key, subject] = len(self.names)
                family, names = (
                    (Family.LATEST, latest) if key == EVENT else (Family.LABELS, latest + faded)
                )
                self._add(family, key, STREAM, subject, names, overall)
            for season in ([WEEK] if key == EVENT else SEASONS) if self.has_dates else ():
                prior = self._means[key, subject]
                self._add(Family.MEAN, key, season, subject, [f"{mean} {SEASONS[season]}"], prior)
        for pair in self._pairs:
            self._add(Family.MEAN, *pair, subject, [mean], self._means[pair[0], subject])

    def _add_ratings(self, subject: int) -> None:
        """The first two entities are also rated as rivals from one list, as home and away are."""
        if self.n_entities < 2:
            return
        suffix = "" if len(self.outcomes) == 1 else f" for {self.outcomes[subject]}"
        first, second = (self._titles[key] for key in self._owners[:2])
        groups = [
            (self._titles[EVENT], [1] * self.n_entities),
            (f"{first} against {second}", [1, -1]),
        ]
        for group, (title, signs) in enumerate(groups):
            total = len(self.names)
            self.names += [f"{title}: {speed}rating{suffix}" for speed in ("", "recent ")]
            for key, sign in zip(self._owners, signs, strict=False):
                names = [None if group else f"rating{suffix}"]
                self._add(Family.RATING, key, STREAM, subject, names, total, sign, group)

    def _add_category(self, place: int, subject: int) -> None:
        name = f"{self._words(subject)[1]} with this {self.categories[place]}"
        for key in self._owners:
            prior = self._means[key, subject]
            self._add(Family.MEAN, key, FIRST_CATEGORY + place, subject, [name], prior)

    def _words(self, subject: int) -> tuple[str, str]:
        outcome = self.outcomes[subject]
        if outcome is None:
            return "label", "mean label"
        return f"label is {outcome}", f"share of {outcome}"

    def _add(
        self,
        family: int,
        first: int,
        second: int,
        subject: int,
        names: list[Any],
        prior: int = -1,
        sign: int = 1,
        group: int = 0,
    ) -> None:
        title = self._titles[first]
        title += f" and {self._titles[second]}" if second >= FIRST_ENTITY else ""
        is_of_entity = second == STREAM and first != EVENT
        self.sources.append(
            Source(
                family, first, second, subject, len(self.names), prior, sign, group, is_of_entity
            )
        )
        self.names += [name and f"{title}: {name}" for name in names]


def _span(span: float) -> str:
    return SPAN_NAMES[span] if span > 0 else f"{-span:g} usual gaps"
