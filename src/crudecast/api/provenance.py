"""What a reader needs in order to repeat a result."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from importlib.metadata import version
from os import PathLike
from typing import Any

import pandas as pd

from crudecast.api.result import Result
from crudecast.engine.model import Model
from crudecast.engine.settings import parts, settings_of
from crudecast.market.history import History
from crudecast.redaction import redacted

_REPEATED = {"drivers": "--driver", "lags": "--lag", "settings": "--set"}
_POSITIONAL = ("source", "files", "paper")
_NO_EFFECT = ("jobs", "scheduler", "progress", "no_cache")


def provenance(
    command: str,
    arguments: Mapping[str, Any],
    histories: Sequence[History],
    models: Iterable[Model],
) -> dict[str, str]:
    """Describe the data, the settings, the version and the command."""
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
        facts["Digest"] = f"SHA-256 {digest.hexdigest()[:16]}"
    pairs = {
        f"{name}={value}": None
        for part in parts(tuple(models))
        for name, (value, _) in settings_of(part).items()
    }
    if pairs:
        facts["Settings"] = ", ".join(pairs)
    version_and_command = {
        "Version": f"crudecast {version('crudecast')}",
        "Command": shlex.join(["crudecast", command, *_words(arguments)]),
    }
    return facts | version_and_command


def _words(arguments: Mapping[str, Any]) -> Iterable[str]:
    for name, value in arguments.items():
        if value is None or value is False or name in _NO_EFFECT:
            continue
        option = f"--{name.replace('_', '-')}"
        if name in _POSITIONAL:
            yield from map(_word, value if isinstance(value, list) else [value])
        elif name in _REPEATED:
            for key, each in value.items():
                yield from (_REPEATED[name], f"{key}={_word(each)}")
        elif value is True:
            yield option
        else:
            yield from (option, _word(value))


def _word(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_word, value))
    if isinstance(value, pd.DataFrame | pd.Series | Mapping | Result):
        return "FILE"
    if isinstance(value, Model):
        return value.name
    if callable(value) and not isinstance(value, PathLike):
        return f"{value.__module__}:{getattr(value, '__name__', 'function')}"
    return redacted(value)  # Before quoting, which would break an address up.
