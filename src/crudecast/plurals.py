"""Counts in words."""


def counted(count: int, noun: str) -> str:
    """Write ``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
