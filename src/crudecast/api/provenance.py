"""What a reader needs in order to repeat a result."""

import shlex
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.metadata import version
from os import PathLike
from typing import Any

import pandas as pd

from crudecast.api.options import Request
from crudecast.api.result import Result
from crudecast.engine import Model
from crudecast.engine.settings import parts, settings_of
from crudecast.errors import flag
from crudecast.market.history import History
from crudecast.redaction import redacted


def provenance(
    request: Request, histories: Sequence[History], models: Iterable[Model]
) -> dict[str, str]:
    """Describe the data, the settings, the version, and the request as a command."""
    facts = {}
    if histories:
        digest = sha256()
        for history in histories:
            for values in (history.dates, *history.columns.values()):
                digest.update(values.tobytes())
        label = histories[0].calendar.label
        first, last = min(h.dates[0] for h in histories), max(h.dates[-1] for h in histories)
        rows = sum(map(len, histories))
        facts["Data"] = f"{rows:,} rows from {label(first)} to {label(last)}"
        units = dict.fromkeys(history.unit for history in histories)
        facts["Unit"] = ", ".join(unit or f"not stated; give {flag('unit')}" for unit in units)
        facts["Digest"] = f"SHA-256 {digest.hexdigest()[:16]}"
    pairs = {
        f"{name}={value}": None
        for part in parts(tuple(models))
        for name, (value, _) in settings_of(part).items()
    }
    if pairs:
        facts["Settings"] = ", ".join(pairs)
    facts["Version"] = f"crudecast {version('crudecast')}"
    if request.command != "paths":  # Only the library has that function.
        facts["Command"] = shlex.join(["crudecast", request.command, *_words(request)])
    return facts


def _words(request: Request) -> Iterable[str]:
    """Spell the subject, and then each option that shapes the result and is not the default."""
    for field, option in sorted(request.declared(), key=lambda pair: pair[0].kw_only is True):
        value, name = getattr(request, field.name), flag(field.name)
        simple = isinstance(value, str | int | tuple) and field.kw_only
        if value is None or option.neutral or (simple and value == field.default):
            continue
        if isinstance(value, dict):
            value = tuple(f"{key}={_word(each)}".removeprefix("=") for key, each in value.items())
        for each in value if isinstance(value, tuple) else [value]:
            if field.kw_only:
                yield name
            if option.shown:
                yield _word(each)


def _word(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_word, value))
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, pd.DataFrame | pd.Series | History | Result):
        return "FILE"
    if isinstance(value, Model):
        return value.name
    if callable(value) and not isinstance(value, PathLike):
        return f"{value.__module__}:{getattr(value, '__name__', 'function')}"
    return redacted(value)  # Before quoting, which would break an address up.
