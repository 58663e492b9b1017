"""``models``: which models there are, and what can be set."""

import pandas as pd

from crudecast.api.requests import ModelsRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.engine import Job
from crudecast.engine.settings import settings_of
from crudecast.forecasters import registry
from crudecast.views.listings import ModelsView

_HORIZON = 10


class ModelList(Result):
    """One row for each model: its command, the rows that it needs, what it is, and its settings.

    Attributes:
        settings: For each model that was named: ``setting, value, meaning``.
    """

    view = ModelsView

    horizon: int
    settings: dict[str, pd.DataFrame]


def run_models(run: Run[ModelsRequest]) -> ModelList:
    """List every model or, in detail, the named ones.

    Example:
        >>> crudecast.models("arima").to_frame()["rows"].item()
        60
    """
    request = run.request
    listed = [(c, *item) for c, family in registry.FAMILIES.items() for item in family.items()]
    if request.model is not None:
        named = registry.choose(request.model, {name: each for _, name, each in listed})
        own = [("forecast", name, each) for name, each in named.items()]
        listed = [row for row in listed if row[1] in named] or own
    whole = {
        f"{name}, for {command}": registry.with_bands(each, request.interval)
        if command == "forecast"
        else each
        for command, name, each in listed
    }
    rows, settings = [], {}
    ready = registry.configured(whole, request.preset, request.settings)
    for (command, name, each), (title, full) in zip(listed, ready.items(), strict=True):
        found = [(key, str(value), text) for key, (value, text) in settings_of(full).items()]
        pairs = " ".join(f"{key}={value}" for key, value, _ in found)
        rows.append((name, command, full.reach(Job(_HORIZON)).minimum, each.description, pairs))
        if request.model is not None:
            settings[title] = pd.DataFrame(found, columns=["setting", "value", "meaning"])
    frame = pd.DataFrame(rows, columns=["model", "command", "rows", "description", "settings"])
    return run.result(ModelList, "Models", frame=frame, horizon=_HORIZON, settings=settings)


models = verb(ModelsRequest, run_models)
