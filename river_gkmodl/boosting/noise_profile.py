"""How much quieter than the whole stream the rows with small predictions are."""

from __future__ import annotations

import cython
from cython.cimports.river_gkmodl._io.archive import Archive

from river_gkmodl._io.state import LARGEST

IMAGINED_ROWS = cython.declare(cython.double, 4)  # with the noise of the octave above
DISCOUNT = cython.declare(cython.double, 8)  # of a precision. Less costs the noisy rows more
MOST_PRECISION = cython.declare(cython.double, 1e4)  # as histograms have single precision


@cython.no_gc
@cython.cclass
class NoiseProfile:
    """A *height* is 0 at the lowest target and 1 at the mean. For each octave of the predicted one,
    it has faded sums over rows not yet learned: of their `weights`, of the `squares` of their
    Pearson residuals, and of their observed `heights`.

    Rows count in inverse proportion to their noise, as in weighted least squares, but only where
    that is under the overall one by more than a `margin`. So most streams keep the plain loss.
    """

    weights: list[float]
    squares: list[float]
    heights: list[float]
    precisions: list[float]

    def __init__(self, margin: float) -> None:
        self.margin = margin
        self.derive(0.0)

    def note(
        self, height: cython.float, observed: float, square: float, w: float, step: float
    ) -> None:
        for k in range(N_OCTAVES):
            self.weights[k] -= step * self.weights[k]
            self.squares[k] -= step * self.squares[k]
            self.heights[k] -= step * self.heights[k]
        own = octave_of(height)
        self.weights[own] += w
        self.squares[own] += w * square
        self.heights[own] += w * observed

    def derive(self, noise: float) -> None:
        variance, self.is_flat = noise, True
        for k in range(N_OCTAVES - 1, -1, -1):
            if k < MEAN_OCTAVE:
                variance = self.squares[k] + IMAGINED_ROWS * variance
                variance /= self.weights[k] + IMAGINED_ROWS
            ratio = min(noise / (variance + 1e-300), 1e30)
            precision = min(ratio / DISCOUNT, (ratio / self.margin) * (ratio / self.margin))
            self.precisions[k] = min(max(precision, 1.0), MOST_PRECISION)
            self.is_flat &= self.precisions[k] == 1

    def centre(self) -> float:
        """The mean height with those precisions, as a share of the plain mean."""
        weight = total = precise_weight = precise_total = 1e-30
        for k in range(N_OCTAVES):
            weight, total = weight + self.weights[k], total + self.heights[k]
            precise_weight += self.precisions[k] * self.weights[k]
            precise_total += self.precisions[k] * self.heights[k]
        return min(max(precise_total / precise_weight / (total / weight), 1e-6), 1.0)

    def transfer(self, archive: Archive) -> None:
        archive.cells("profile.weights", self.weights, N_OCTAVES, 0.0, LARGEST)
        archive.cells("profile.squares", self.squares, N_OCTAVES, 0.0, LARGEST)
        archive.cells("profile.heights", self.heights, N_OCTAVES, 0.0, LARGEST)
        archive.cells("profile.precisions", self.precisions, N_OCTAVES, 1.0, MOST_PRECISION)
        self.is_flat = max(self.precisions) == 1
