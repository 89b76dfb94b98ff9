"""What no export can reproduce."""

from __future__ import annotations

from typing import Any


def is_unwritable(text: str) -> bool:
    return not text or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text)


def refusal(name: Any, reason: str) -> ValueError:
    return ValueError(
        f"feature {name!r} cannot be exported, as {reason}. Learn it as a column of numbers or "
        "of text with a name of its own, or leave it out"
    )
