"""The votes behind the answers that were given out, and how far ahead those were asked for."""

from __future__ import annotations

import cython
import numpy as np
from cython import Py_ssize_t, p_float
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.river_gkmodl._data.row import Row
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import ints
from cython.cimports.river_gkmodl.boosting.forks import address_of
from cython.cimports.river_gkmodl.boosting.stack.ballot import N_VOTES, Ballot
from cython.cimports.river_gkmodl.tree.pending import PendingForecasts
from cython.cimports.river_gkmodl.tree.structs import Forecast

from river_gkmodl._io.state import AMOUNT, require

# Answers are out of reach once so many times the usual number, and a few more, wait for labels.
REACH_FACTOR = cython.declare(cython.double, 4)
FEW_ANSWERS = cython.declare(cython.double, 64)
REACH_DECAY = cython.declare(cython.double, 0.9)


@cython.no_gc
@cython.cclass
class Answers:
    """`votes` has those of each place among the `pending` forecasts, in single precision.

    The `horizon` is the mean number of labels from an answer up to its own. `n_waiting` answers
    were given since the last label, and `reach` is the most that there have lately been.
    """

    def __init__(self, max_bytes: float) -> None:
        self.max_bytes, self.horizon = max_bytes, 1.0
        self.n_judged = self.n_waiting = self.reach = 0.0
        self.start(1)

    def start(self, n_outputs: cython.int) -> cython.int:
        """With other outputs, the votes that wait are of no use."""
        pending = PendingForecasts(self.max_bytes / (6 * N_VOTES * n_outputs + 64))
        if self.pending is not None:
            pending.n_labels, pending.last_answer = self.pending.n_labels, self.pending.last_answer
        self.votes = ints(0)
        self.pending, self.n_outputs = pending, n_outputs
        return 0

    def remember(self, row: Row, ballot: Ballot, is_in_batch: cython.bint) -> cython.int:
        if ballot.n_outputs != self.n_outputs:
            self.start(ballot.n_outputs)
        place, size = self.pending.place, N_VOTES * cython.cast(Py_ssize_t, self.n_outputs)
        self.votes.reserve((place + 1) * size)
        forecast: Forecast = Forecast(self.pending.n_labels, 0.0, 0.0, 0.0, place)
        self.n_waiting += is_in_batch or not self.pending.was_just_asked(row)
        if self.pending.add(row, forecast, is_in_batch):
            for cell in range(size):
                vote = min(max(ballot.votes[cell], -1e38), 1e38)
                cython.cast(p_float, self.votes.data)[place * size + cell] = vote
        return 0

    def recall(self, row: Row, ballot: Ballot) -> cython.bint:
        """Count a label. True if its row was answered, and the open ballot then has those votes."""
        forecast = cython.declare(Forecast)
        if self.n_waiting > 0:
            self.reach, self.n_waiting = max(REACH_DECAY * self.reach, self.n_waiting), 0.0
        self.n_judged *= self.are_judged()
        if not self.pending.take(row, cython.address(forecast)):
            return False
        size = N_VOTES * cython.cast(Py_ssize_t, self.n_outputs)
        if ballot.n_outputs != self.n_outputs or (forecast.band + 1) * size > self.votes.size:
            return False
        votes = cython.cast(p_float, self.votes.data) + forecast.band * size
        for cell in range(size):
            ballot.votes[cell] = votes[cell]
        memset(votes, 0, 4 * size)
        self.n_judged += 1
        delay = max(self.pending.n_labels - forecast.prediction, 1.0)
        self.horizon += (delay - self.horizon) / min(self.n_judged, 100 + 4 * self.horizon)
        return True

    def are_judged(self) -> cython.bint:
        """Whether labels have lately been those of answered rows."""
        silence = self.pending.n_labels - self.pending.last_answer
        return self.n_judged > 0 and (self.pending.is_in_use() or silence < 4 * self.horizon)

    def is_expecting(self) -> cython.bint:
        return self.pending.n_live > 0 or self.are_judged()

    def reaches(self, n_rows: float) -> cython.bint:
        """Whether so many more answers are about as far ahead as those that were judged."""
        return (
            self.are_judged() and self.n_waiting + n_rows <= FEW_ANSWERS + REACH_FACTOR * self.reach
        )

    def nbytes(self) -> Py_ssize_t:
        """With all its room, so that asking never changes what a cap allows."""
        room = 6 * N_VOTES * self.pending.capacity * cython.cast(Py_ssize_t, self.n_outputs)
        return cython.sizeof(Answers) + self.pending.nbytes() + room

    def transfer(self, archive: Archive, n_scores: int) -> None:
        archive.attributes(self, "answers", horizon=(1.0, 1e300), n_judged=AMOUNT)
        archive.attributes(self, "answers", n_waiting=AMOUNT, reach=AMOUNT)
        n_outputs = archive.integer("answers.n_outputs", self.n_outputs, 1, max(n_scores, 1))
        if archive.is_reading:
            self.start(n_outputs)
        self.pending.transfer(archive, 2**14)
        width = N_VOTES * n_outputs
        size = 0 if archive.is_lean else self.votes.size // width * width
        raw = cython.cast(cython.p_char, self.votes.data)[: 4 * size]
        votes = np.frombuffer(raw, "f4").reshape(-1, width)
        places = np.flatnonzero(votes.any(axis=1))
        n_places = archive.integer("answers.n_places", len(places), 0, 2**14)
        places = archive.table("answers.places", places, "u2", n_places)
        known = None if archive.is_reading else votes[places]
        known = archive.table("answers.votes", known, "f4", (n_places, width))
        if archive.is_reading:
            require(np.isfinite(known).all(), "a vote is garbled")
            votes = np.zeros((self.pending.n_places_in_use(), width), "f4")
            votes[places[places < len(votes)]] = known[places < len(votes)]
            self.votes = ints(votes.size)
            memcpy(self.votes.data, address_of(votes), votes.nbytes)
