"""A base whose subclasses are all frozen dataclasses with keyword fields."""

from dataclasses import dataclass, field
from typing import dataclass_transform


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
class Frozen:
    """They hold tables and arrays, so they are compared by identity and have no field-wise repr."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, eq=False, repr=False, kw_only=True)
