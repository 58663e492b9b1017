"""Counts and lists in words."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """Write ``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(names: Iterable[str], most: int = 30) -> str:
    """List the first names in quotes, each once, and count those that are left out."""
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(map(repr, distinct[:most]))
    return f"{shown} and {len(distinct) - most:,} more" if len(distinct) > most else shown
