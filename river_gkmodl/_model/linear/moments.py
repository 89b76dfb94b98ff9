"""Running moments of the numeric features, and the algebra of their covariances."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double, p_double
from cython.cimports.libc.math import log, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import doubles, scale
from cython.cimports.river_gkmodl._util.loops import (
    add_multiple,
    add_to,
    block_bytes,
    dot,
    total_of,
)

WITHIN_GROUPS, OVERALL = -1, -2  # in place of a group's number
LARGEST_MOMENT = 1e100  # their products must stay finite


@cython.no_gc
@cython.cclass
class Moments:
    """Points have `size` coordinates, which should be about 1 in scale, and near 0.

    Every group has its weight and sums. The first `most_apart` have their own products, as a
    packed lower triangle, and all later ones share a slot. So memory is linear in the groups.
    """

    def __init__(self, size: cython.int, most_apart: cython.int) -> None:
        self.size, self.most_apart, self.n_groups = size, most_apart, 0
        self.weights, self.sums, self.products = doubles(0), doubles(0), doubles(0)

    def n_products(self) -> Py_ssize_t:
        return self.size * (self.size + 1) // 2

    def widen(self, n_groups: cython.int) -> cython.int:
        self.products.resize(min(n_groups, self.most_apart + 1) * self.n_products())
        self.sums.resize(n_groups * self.size)
        self.weights.resize(n_groups)
        self.n_groups = n_groups
        return 0

    def add(self, point: p_const_double, group: cython.int, w: float) -> cython.int:
        if group >= self.n_groups:
            self.widen(group + 1)
        self.weights.data[group] += w
        add_multiple(self.sums.data + group * self.size, point, w, self.size)
        products = self.products.data + min(group, self.most_apart) * self.n_products()
        for i in range(self.size):
            add_multiple(products, point, w * point[i], i + 1)
            products += i + 1
        return 0

    def fade(self, factor: float) -> None:
        scale(self.weights.data, self.weights.size, factor)
        scale(self.sums.data, self.sums.size, factor)
        scale(self.products.data, self.products.size, factor)

    def total(self) -> float:
        return total_of(self.weights.data, self.n_groups)

    def find_mean(self, mean: p_double) -> None:
        memset(mean, 0, 8 * self.size)
        share = 1 / max(self.total(), 1e-100)
        for group in range(self.n_groups):
            add_multiple(mean, self.sums.data + group * self.size, share, self.size)

    def find_scatter(self, group: cython.int, matrix: p_double) -> None:
        """The lower triangle of the summed squares about the mean, in a square matrix.

        `group` is one that is kept apart, or WITHIN_GROUPS, or OVERALL. The matrix must have one
        more row, as scratch.
        """
        size = self.size
        is_overall: cython.bint = group == OVERALL
        memset(matrix, 0, 8 * size * (size + 1))
        for g in range(self.n_groups):
            if group < 0 or g == group:
                if g <= self.most_apart:
                    self.add_products(g, matrix)
                if is_overall:
                    add_to(matrix + size * size, self.sums.data + g * size, size)
                else:
                    self.centre(self.sums.data + g * size, self.weights.data[g], matrix)
        if is_overall:
            self.centre(matrix + size * size, self.total(), matrix)

    def add_products(self, slot: cython.int, matrix: p_double) -> None:
        products = self.products.data + slot * self.n_products()
        for i in range(self.size):
            add_to(matrix + i * self.size, products + i * (i + 1) // 2, i + 1)

    def centre(self, sums: p_const_double, weight: float, matrix: p_double) -> None:
        for i in range(self.size if weight > 1e-100 else 0):
            add_multiple(matrix + i * self.size, sums, -sums[i] / weight, i + 1)

    def nbytes(self) -> Py_ssize_t:
        arrays = self.weights.nbytes() + self.sums.nbytes() + self.products.nbytes()
        return block_bytes(cython.sizeof(Moments)) + arrays

    def transfer(self, archive: Archive, most_groups: cython.int) -> None:
        self.most_apart = archive.integer("moments.most_apart", self.most_apart, 0, 1024)
        n_groups = self.n_groups = archive.integer(
            "moments.n_groups", self.n_groups, 0, most_groups
        )
        n_cells = min(n_groups, self.most_apart + 1) * self.n_products()
        low, high = -LARGEST_MOMENT, LARGEST_MOMENT
        self.weights = archive.array("moments.weights", self.weights, n_groups, 0, high)
        self.sums = archive.array("moments.sums", self.sums, n_groups * self.size, low, high)
        self.products = archive.array("moments.products", self.products, n_cells, low, high)


def whiten(matrix: p_double, size: cython.int) -> float:
    """Turn the lower triangle of a covariance into the inverse of its Cholesky factor.

    Returns the logarithm of the determinant. The upper triangle is neither read nor written.
    """
    log_determinant = 0.0
    for i in range(size):
        row = matrix + i * size
        for k in range(i):
            row[k] = (row[k] - dot(row, matrix + k * size, k)) / matrix[k * size + k]
        pivot = max(row[i] - dot(row, row, i), 1e-12 * row[i], 1e-100)
        row[i] = sqrt(pivot)
        log_determinant += log(pivot)
    for i in range(size):
        row = matrix + i * size
        for k in range(i):  # the cells before k hold sums by now, and those after it factors
            factor, row[k] = -row[k] / row[i], 0.0
            add_multiple(row, matrix + k * size, factor, k + 1)
        row[i] = 1 / row[i]
    return log_determinant


def solve(whitening: p_const_double, vector: p_double, size: cython.int) -> None:
    """Multiply a vector, in place, by the inverse of the covariance that was whitened."""
    for i in range(size - 1, -1, -1):
        vector[i] = dot(whitening + i * size, vector, i + 1)
    for i in range(size):
        factor, vector[i] = vector[i], 0.0
        add_multiple(vector, whitening + i * size, factor, i + 1)
