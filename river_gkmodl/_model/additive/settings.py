"""How a model is built and trained. Derived from an estimator's parameters, and never saved."""

from __future__ import annotations

import math

import cython
from cython.cimports.river_gkmodl._model.losses.loss import AverageLoss, Loss, PetLoss, SoftmaxLoss
from cython.cimports.river_gkmodl._modl.partitions.partitioner import Partitioner
from cython.cimports.river_gkmodl._modl.summaries.categories import Categories

from river_gkmodl._modl.partitions.search import CAREFUL, QUICK
from river_gkmodl._modl.summaries.categories import DEFAULT_DEPTH, DEFAULT_VALUES
from river_gkmodl._util.arguments import check_flag, check_positive, check_resolution

# A summary of categories allocates its whole sketch at once, and is copied to be resized. So a
# large one may take only this share of a cap. More counts more values exactly.
SUMMARY_SHARE = 1.0 / 16
SMALL_SUMMARY = cython.declare(cython.double, 2**17)

# If its categories predict the target, it may grow to this share of a cap, and to this many.
EARNED_SHARE = 0.3
MOST_EARNED_VALUES = 2**19


@cython.no_gc
@cython.cclass
class Settings:
    """0 stands for None in `epsilon`, `half_life` and `max_bytes`.

    Partitions are refreshed when the rows have grown by `refresh_share`: less keeps them fresher,
    and takes more time. `rate_factor` multiplies the fast learning rates. A higher
    `steady_rate` follows a change sooner, and fits the reservoir's noise more.
    """

    def __init__(
        self,
        *,
        max_tuples: object = None,
        epsilon: object = None,
        learn_weights: object = True,
        half_life: object = None,
        stationary: object = False,
        max_size: object = None,
        method: str = "modl",
        n_bins: int = 0,
        effort: int = CAREFUL,
        max_values: int = DEFAULT_VALUES,
        sketch_depth: int = DEFAULT_DEPTH,
        named: bool = True,
        refresh_share: float = 0.17,
        rate_factor: float = 1.0,
        loss: Loss | None = None,
        keeps_cuts: bool = False,
    ) -> None:
        self.max_tuples, self.epsilon = check_resolution(max_tuples, epsilon)
        self.half_life = check_positive("half_life", half_life)
        self.stationary = check_flag("stationary", stationary)
        if self.stationary and self.half_life:
            raise ValueError(
                "give stationary=True (nothing changes) or half_life (forget), not both"
            )
        self.max_bytes = 2**20 * check_positive("max_size", max_size)
        if self.epsilon and self.max_bytes:
            raise ValueError("give max_size (fixed memory) or epsilon (guaranteed error), not both")
        self.summary_bytes = SUMMARY_SHARE * (self.max_bytes or math.inf)
        self.learns_weights = check_flag("learn_weights", learn_weights)
        self.partitioner = Partitioner(method, effort, n_bins)
        self.max_values, self.sketch_depth, self.named = max_values, sketch_depth, named
        self.loss: Loss = loss or SoftmaxLoss()
        if method == "pet":
            self.loss = PetLoss() if self.learns_weights else AverageLoss()
        self.refresh_share, self.keeps_cuts = refresh_share, keeps_cuts
        self.watches_drift = not (self.stationary or self.half_life or method.startswith("equal"))
        self.haste = 1.0  # the factor on `refresh_share`
        self.annealing = 0.0  # the factor on the steady rate while a predictor is fitted
        self.has_weak_votes = self.learns_weights and named and method != "pet"
        # By feature number: 1 if a larger value must favour class 1, and -1 if class 0.
        self.monotonic: dict[int, int] = {}
        # Weights start at one half, which suits correlated features and costs the others little.
        self.first_weight = 0.5 if self.learns_weights else 1.0
        # Higher rates follow a change sooner, and leave more noise in a settled model.
        self.rate = 0.2 * rate_factor
        self.bias_rate = 0.315 * rate_factor
        # What is kept, per row, of the squared gradients that slow the weights down. PETs keep
        # more, as a thousand rows may hold only a click or two.
        self.decay = 0.99995 if method == "pet" else 0.999
        self.steady_rate = 0.07
        self.steady_decay = 0.9995
        if self.half_life:
            self.steady_decay = min(self.steady_decay, 0.5 ** (1 / self.half_life))
            self.decay = min(self.decay, 0.5 ** (1 / self.half_life))

    def share_cap(self, max_bytes: float) -> None:
        """For one of many models under a cap, which their owner keeps."""
        self.summary_bytes = SUMMARY_SHARE * max_bytes

    def values_for(self, n_counts: cython.int) -> cython.int:
        """The categories of one feature that may be counted exactly."""
        n_values, per_value = self.max_values, 8.0 * (self.sketch_depth + 1) * n_counts
        while n_values > 8 and n_values * per_value > max(self.summary_bytes, SMALL_SUMMARY):
            n_values //= 2
        return n_values

    def most_values_for(self, summary: Categories, bytes_taken: float) -> int:
        """The categories that may be counted exactly once they have earned the room.

        All summaries together stay within twice the share of one, as a resize needs a copy.
        """
        share, unit = EARNED_SHARE / SUMMARY_SHARE * self.summary_bytes, summary.bytes_per_entry()
        affordable = min(share / unit, summary.capacity + (2 * share - bytes_taken) / unit)
        return int(min(affordable, MOST_EARNED_VALUES))


def pet_settings(learn_weights: object, half_life: object, stationary: object = False) -> Settings:
    return Settings(
        method="pet",
        effort=QUICK,
        learn_weights=learn_weights,
        half_life=half_life,
        stationary=stationary,
    )


def small_settings(loss: Loss, half_life: object, rate_factor: float) -> Settings:
    """For models that come by the hundred. Each number here buys speed with a little accuracy."""
    return Settings(
        loss=loss,
        half_life=half_life,
        max_tuples=24,
        max_values=256,
        sketch_depth=2,
        named=False,
        effort=QUICK,
        refresh_share=0.3,
        rate_factor=rate_factor,
    )
