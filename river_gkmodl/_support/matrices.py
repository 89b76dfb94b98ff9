"""Small symmetric matrices. LAPACK would round differently on each processor, and cost a call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cython
from cython import p_const_double, p_double
from cython.cimports.libc.math import log, sqrt

if TYPE_CHECKING:  # defined in matrices.pxd
    add_multiple: Any
    dot: Any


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
