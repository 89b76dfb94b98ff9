"""A core that logs what it serves, and reads its quantiles and its history from that log."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, p_const_double, p_double, p_float
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._data.row import DATETIME, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._estimator.core import Core
from cython.cimports.river_gkmodl._estimator.history import History, Moment
from cython.cimports.river_gkmodl._estimator.served import ServedLog
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._model.losses.targets import Numbers, Target
from cython.cimports.river_gkmodl._model.scoring.scores import Contributions
from cython.cimports.river_gkmodl._model.window.row_list import RowList
from cython.cimports.river_gkmodl._modl.summaries.cells import Outcome, p_outcome
from cython.cimports.river_gkmodl._util.buffers import doubles, listed
from cython.cimports.river_gkmodl.tree.growth import Grower
from cython.cimports.river_gkmodl.tree.owner import TreeOwner
from cython.cimports.river_gkmodl.tree.structs import N_BANDS

from river_gkmodl._estimator.importances import losses_without
from river_gkmodl._io.state import LARGEST, REAL

LONGEST_LOG = 2**26  # bytes
IMPORTANCE_ROWS = 1000


@cython.no_gc
@cython.cclass
class ServingCore(TreeOwner):
    """The cells of an answer hold its probabilities, and then the scores that a subclass logs.

    `last_interval` numbers the last label whose quantiles had been asked for. A reader of a
    predictor has no `log`.
    """

    def __init__(
        self,
        schema: Schema,
        target: Target,
        grower: Grower,
        blends: cython.bint,
        max_bytes: float,
        window_share: float,
        log_share: float,
    ) -> None:
        TreeOwner.__init__(self, schema, target, grower, blends, max_bytes, window_share)
        self.log, self.history = (
            ServedLog(min(log_share * max_bytes, LONGEST_LOG)),
            History(max_bytes),
        )
        self.recalled, self.last_interval = doubles(0), -LARGEST

    def share(self, other: ServingCore) -> None:
        TreeOwner.share(self, other)
        self.log = None

    def n_logged_scores(self) -> cython.int:
        return 0

    def log_scores(self, cells: p_float) -> None:
        """Write those behind the last prediction."""

    def open_request(self, n_served: Py_ssize_t) -> cython.int:
        self.is_logging = n_served > 0 and self.log is not None and self.target.n_scores > 0
        if self.is_logging:
            self.log.open(n_served, self.n_probabilities() + self.n_logged_scores())
        return 0

    def predict_row(self, row: Row) -> p_const_double:
        self.open_request(1)
        prediction = self.score_row(row)
        self.note_served(row, prediction, False, False)
        return self.finish(prediction)

    def answer_row(
        self, row: Row, levels: p_const_double, n_levels: cython.int, answers: p_double
    ) -> cython.int:
        prediction = self.score_row(row)
        if levels == cython.NULL:
            memcpy(answers, prediction, 8 * self.target.n_scores)
        else:
            self.find_quantiles(row, prediction[0], levels, n_levels, answers)
        self.note_served(row, prediction, levels != cython.NULL, True)
        return 0

    def quantiles_one(self, x: Any, levels: list[float]) -> list[float]:
        n_levels: cython.int = len(levels)
        cells = doubles(2 * n_levels + 1)
        for k in range(n_levels):
            cells.data[k] = levels[k]
        with self.lock:
            row = self.read(x, False)
            self.open_request(1)
            prediction = self.score_row(row)
            self.find_quantiles(row, prediction[0], cells.data, n_levels, cells.data + n_levels)
            self.note_served(row, prediction, True, False)
        return listed(cells.data + n_levels, n_levels)

    def find_quantiles(
        self,
        row: Row,
        prediction: float,
        levels: p_const_double,
        n_levels: cython.int,
        answers: p_double,
    ) -> cython.int:
        self.tree.follow(row)
        self.tree.residuals.assess(self.tree.path, row, prediction, cython.address(self.forecast))
        for k in range(n_levels):
            distance = self.tree.residuals.quantile(self.forecast, levels[k])
            answers[k] = cython.cast(Numbers, self.target).as_quantile(distance)
        return 0

    def note_served(
        self,
        row: Row,
        prediction: p_const_double,
        has_interval: cython.bint,
        is_in_batch: cython.bint,
    ) -> None:
        answer = self.log.note(row, is_in_batch) if self.is_logging else cython.NULL
        if answer == cython.NULL:
            return
        answer.prediction, cells = prediction[0], self.log.cells_of(answer)
        if has_interval:
            answer.scale, answer.band = self.forecast.scale, self.forecast.band
        for j in range(self.n_probabilities()):
            cells[j] = prediction[j]
        self.log_scores(cells + self.n_probabilities())

    def recall(self, row: Row) -> p_const_double:
        """Count a label, and return what was served for its row, or NULL."""
        self.recalled.reserve(PREDICTION + self.target.n_scores)
        answer, served = self.log.take(row), self.recalled.data
        if (
            answer == cython.NULL
            or self.log.width != self.n_probabilities() + self.n_logged_scores()
        ):
            return cython.NULL
        served[SCALE], served[BAND] = answer.scale, answer.band
        served[PREDICTION], cells = answer.prediction, self.log.cells_of(answer)
        for j in range(self.n_probabilities()):
            served[PREDICTION + j] = cells[j]
        self.recalled_scores, self.recalled_lesson = cells + self.n_probabilities(), answer.n_labels
        self.last_interval = self.log.n_labels if answer.scale > 0 else self.last_interval
        return served

    def note_health(
        self,
        row: Row,
        outcome: p_outcome,
        prediction: p_const_double,
        served: p_const_double,
        n_drifts: float,
    ) -> cython.int:
        moment: Moment = Moment(self.rows_seen, -1e300, n_drifts)
        for k in range(row.size if len(self.schema.aspects) else 0):
            if row.kinds.data[row.features.data[k]] == DATETIME:
                moment.time = max(moment.time, row.values.data[k])
        told = prediction if served == cython.NULL else served + PREDICTION
        return self.history.note(prediction, told, outcome, self.target, moment)

    def learn_error(
        self, row: Row, outcome: p_outcome, prediction: float, served: p_const_double
    ) -> cython.int:
        """A regressor notes its error on a row before it learns the row.

        While intervals are asked for, that is the error of what was served. Other rows are then
        left out, as their errors are too small.
        """
        tree, residuals, forecast = self.tree, self.tree.residuals, cython.address(self.forecast)
        if residuals is None:
            return 0
        tree.follow(row)
        tree.is_unseen = not residuals.note_row(row, outcome)
        tree.loss.note_row(not tree.is_unseen, self.model.statistics.n_rows)
        if not tree.order.follows_newest():
            return 0
        if tree.is_unseen:
            residuals.assess(tree.path, row, prediction, forecast)
            residuals.learn_scale(row, self.schema.spare_row, forecast[0], outcome, self.rows_seen)
            is_asked: cython.bint = self.log.is_recent(self.last_interval)
            if is_asked and served == cython.NULL:
                forecast.scale = 0.0
            elif is_asked:
                forecast.prediction = served[PREDICTION]
                if served[SCALE] > 0:
                    forecast.scale = served[SCALE]
                    forecast.band = cython.cast(cython.int, served[BAND])
            residuals.last_forecast, residuals.delay = forecast[0], self.log.horizon * is_asked
        return residuals.learn_error(residuals.last_forecast, outcome, self.target)

    def influences(self, most_rows: float = IMPORTANCE_ROWS) -> Any:
        """The loss that each feature saves on the latest rows of each class, by class shares."""
        n_features, n_scores = len(self.schema.names), self.target.n_scores
        statistics, row, window = self.model.statistics, self.schema.spare_row, self.tree.window
        credits, outcome = Contributions(n_features, n_scores), cython.declare(Outcome)
        classes, link = window.classes[: statistics.n_counts], self.model.loss.link_name
        result: Any = doubles(n_features).to_array(n_features)
        self.open_request(0)
        rows: RowList
        for label, rows in enumerate(classes):
            weight = statistics.counts[cython.cast(cython.int, label)]
            n_wanted = min(most_rows, IMPORTANCE_ROWS) / (
                1 if statistics.is_regression else len(classes)
            )
            rows = rows.latest(window.first, 1 + int(n_wanted))
            for k in range(rows.size):
                window.read_from(rows, k, row, cython.address(outcome))
                credits.clear()
                self.explain_row(row, credits)
                baseline = listed(credits.baseline, n_scores)
                lines = listed(credits.lines, n_features * n_scores)
                result += weight / rows.size * losses_without(baseline, lines, link)
        return result

    def bytes_beside_tree(self) -> Py_ssize_t:
        own = TreeOwner.bytes_beside_tree(self) + self.history.nbytes()
        own += cython.sizeof(ServingCore) - cython.sizeof(TreeOwner)
        return own if self.log is None else own + self.log.nbytes()

    def spare_bytes(self) -> Py_ssize_t:
        """Those that the cap keeps free for what asking may need."""
        return 0 if self.log is None else self.log.spare_bytes()

    def __sizeof__(self) -> int:
        with self.lock:
            return self.nbytes() - self.spare_bytes()

    def transfer(self, archive: Archive) -> None:
        Core.transfer(self, archive)
        self.tree.transfer(archive)
        (History(0.0) if archive.is_lean else self.history).transfer(archive)
        (ServedLog(0.0) if archive.is_lean else self.log).transfer(archive, N_BANDS)
        archive.attributes(self, "served", last_interval=REAL)
