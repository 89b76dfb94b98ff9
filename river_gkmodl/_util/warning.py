"""Warnings that point at the user's own line."""

from __future__ import annotations

import os
import sys
import warnings


def warn_caller(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside this package."""
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frame, depth = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, category, stacklevel=depth)
