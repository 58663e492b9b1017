"""``models``: which models there are, and what can be set."""

from dataclasses import dataclass

import pandas as pd

from crudecast.api.choices import LEVELS, Models, Settings
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.engine.model import Job, Model
from crudecast.engine.settings import settings_of
from crudecast.forecasters import registry
from crudecast.forecasters.density.bands import tail_probabilities
from crudecast.report.document import Block, Table, Text

_JOB = Job(horizon=10)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Catalogue(Result):
    """One row for each model: its command, the rows that it needs, what it is, and its settings."""

    chosen: dict[str, Model]

    def answer(self) -> str:
        return f"Rows needed are for a horizon of {_JOB.horizon}, with the default bands."

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [
            Table(f"Models of {command}", rows[["model", "rows", "description"]])
            for command, rows in self.frame.groupby("command", sort=False)
        ]
        for name, model in self.chosen.items():
            rows = [(key, str(value), text) for key, (value, text) in settings_of(model).items()]
            frame = pd.DataFrame(rows, columns=["setting", "value", "meaning"])
            blocks.append(Table(f"Settings of {name}", frame))
        hint = (
            "Change one with --set part.name=VALUE, or with --set name=VALUE in every part."
            if self.chosen
            else "Name a model to see its settings, as in `crudecast models mxcrv`."
        )
        return [*blocks, Text(hint)]


def models(
    model: Models | None = None,
    *,
    interval: str | None = None,
    preset: str | None = None,
    settings: Settings = None,
) -> Catalogue:
    """List every model or, in detail, the named ones."""
    listed = [(c, *item) for c, family in registry.FAMILIES.items() for item in family.items()]
    if model is not None:
        named = registry.choose(model, {name: each for _, name, each in listed})
        own = [("forecast", name, each) for name, each in named.items()]
        listed = [row for row in listed if row[1] in named] or own
    bounds = tail_probabilities(LEVELS)
    whole = {
        f"{command} {name}": registry.with_bands(each, bounds, interval)
        if command == "forecast"
        else each
        for command, name, each in listed
    }
    ready = list(registry.configured(whole, preset, settings).values())
    rows = [
        {
            "model": name,
            "command": command,
            "rows": full.reach(_JOB).minimum,
            "description": each.description,
            "settings": " ".join(f"{key}={value}" for key, (value, _) in settings_of(full).items()),
        }
        for (command, name, each), full in zip(listed, ready, strict=True)
    ]
    titles = (f"{name}, for {command}" for command, name, _ in listed)
    chosen = {} if model is None else dict(zip(titles, ready, strict=True))
    return Catalogue(frame=pd.DataFrame(rows), chosen=chosen, **Run("models", {}).account("Models"))
