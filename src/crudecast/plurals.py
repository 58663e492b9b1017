"""Counts and lists in words."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    """Write ``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str]) -> str:
    """Write ``a``, ``a and b`` or ``a, b and c``."""
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def quoted(names: Iterable[str], most: int = 30) -> str:
    """List the first names in quotes, each once, and count those that are left out."""
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(map(repr, distinct[:most]))
    return f"{shown} and {len(distinct) - most:,} more" if len(distinct) > most else shown
