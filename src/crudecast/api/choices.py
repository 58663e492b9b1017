"""From a user's ``model``, ``level``, ``interval``, ``preset`` and ``settings`` to models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crudecast.engine.model import Model
from crudecast.errors import InputError
from crudecast.forecasters import registry
from crudecast.forecasters.density.bands import Bands, tail_probabilities
from crudecast.number_lists import split_numbers

Models = str | Model | Sequence[str | Model]
Levels = str | float | Sequence[float]
Settings = Mapping[str, Any] | None

LEVELS = (80, 95)
_WIDEST = 99.9
_MOST_LEVELS = 50


def numbers(option: str, given: Levels, apart: float = 5) -> list[float]:
    """Read one number, several, or ``"1,2"``; see ``split_numbers`` for ``apart``."""
    listed: Any = split_numbers(option, given, apart) if isinstance(given, str) else np.ravel(given)
    try:
        return [float(each) for each in listed]
    except (TypeError, ValueError):
        raise InputError(f"{option} {given} is not a list of numbers. Write it as 80,95.") from None


def levels_of(level: Levels) -> list[float]:
    """Check band levels, which are in percent."""
    levels = sorted(set(numbers("--level", level, apart=10)))
    for each in levels:
        if not 1 < each <= _WIDEST:
            hint = f" Did you mean {100 * each:g}?" if 0 < each < 1 else ""
            raise InputError(
                f"--level {each:g} is out of range: levels are in percent, above 1 and up to"
                f" {_WIDEST}.{hint}"
            )
    if not 1 <= len(levels) <= _MOST_LEVELS:
        raise InputError(
            f"--level got {len(levels)} levels. Give 1 to {_MOST_LEVELS}, as in 80,95."
        )
    return levels


def banded_models(
    model: Models, level: Levels, interval: str | None, preset: str | None, settings: Settings
) -> dict[str, Bands]:
    """The models asked for, with their bands, and no-change beside them."""
    probabilities = tail_probabilities(levels_of(level))
    chosen = registry.choose(model)
    banded = {name: registry.with_bands(m, probabilities, interval) for name, m in chosen.items()}
    benchmark = registry.with_bands(registry.resolve(registry.BENCHMARK), probabilities, None)
    banded.setdefault(registry.BENCHMARK, benchmark)
    return registry.configured(banded, preset, settings)  # type: ignore[return-value]
