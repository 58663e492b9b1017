"""Models and interval methods by name, and how a user's choices become settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crudecast.engine.model import Model
from crudecast.engine.settings import check_names, configure
from crudecast.errors import InputError, unknown
from crudecast.forecasters.density.bands import Bands
from crudecast.forecasters.density.conformal import Conformal
from crudecast.forecasters.density.mxq import Mxq
from crudecast.forecasters.density.resampled import Bootstrap, Kde
from crudecast.forecasters.direction.classifiers import CLASSIFIERS
from crudecast.forecasters.events.moves import EVENT_MODELS
from crudecast.forecasters.plugins import as_model, find
from crudecast.forecasters.point.auto import Auto
from crudecast.forecasters.point.baselines import Arima, Ffnn, Grnn
from crudecast.forecasters.point.decompositions import Ceemdan, Vmd
from crudecast.forecasters.point.dmkl import Dmkl
from crudecast.forecasters.point.learning import Cnn, Gru, Kelm, Lstm
from crudecast.forecasters.point.linear import Linear
from crudecast.forecasters.point.member import Member
from crudecast.forecasters.point.naive import BENCHMARK, NoChange
from crudecast.forecasters.point.stacks import Blend, Stack

DEFAULT = "auto"

_C = tuple(Member(learner=each, decomposition=Ceemdan()) for each in (Lstm(), Gru(), Kelm()))
_RV = tuple(Member(learner=each, decomposition=Vmd()) for each in (Lstm(), Gru(), Kelm()))
_PLAIN = tuple(Member(learner=each) for each in (Lstm(), Gru(), Cnn(), Kelm()))
_GROUPS = {"c": _C, "rv": _RV, "crv": _C + _RV}

MODELS: dict[str, Model] = {
    "auto": Auto(members=(Linear(), _RV[2], Dmkl(steps=1, only_with_drivers=True))),
    BENCHMARK: NoChange(),
    **{member.name: member for member in _PLAIN + _C + _RV},
    **{f"m{key}": Blend(members=group, label=f"m{key}") for key, group in _GROUPS.items()},
    **{f"mx{key}": Stack(members=group, label=f"mx{key}") for key, group in _GROUPS.items()},
    **{model.name: model for model in (Dmkl(), Linear(), Arima(), Ffnn(), Grnn())},
}

FAMILIES = {"forecast": MODELS, "direction": CLASSIFIERS, "events": EVENT_MODELS}
"""Each command's own models."""

INTERVALS: dict[str, type[Bands]] = {
    "conformal": Conformal,
    "mxq": Mxq,
    "kde": Kde,
    "bootstrap": Bootstrap,
}

_TRAINING = {"epochs": 100, "rate": 0.01, "decay": 0}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        **{f"{net}.units": 100 for net in ("lstm", "gru")},
        **{f"{net}.{k}": v for net in ("lstm", "gru", "cnn") for k, v in _TRAINING.items()},
        "cnn.units": 32,
        "kelm.c": 2,
        "kelm.width": 4,
        "mosma.agents": 100,
        "mosma.iterations": 100,
        "trees": 1000,
        "depth": 100,
        "leaf": 0,
        **{f"{model}.target": "levels" for model in ("dmkl", "ffnn", "grnn")},
        **{f"{model}.refit": "day" for model in ("arima", "ffnn", "grnn")},
        "dmkl.daily": True,
        "ffnn.ridge": 1e-4,
    }
}

MEMBER_SETTINGS = ("members", "add")
"""Settings that take model names: one replaces a combination's members, the other adds to them."""


def split_names(names: str | Sequence[Any]) -> list[Any]:
    """Accept ``"a,b"`` as well as a sequence."""
    if not isinstance(names, str):
        return list(names)
    return [name.strip() for name in names.split(",") if name.strip()]


def resolve(name: str | Model, known: Mapping[str, Model] = MODELS) -> Model:
    """Find a model by its name, or by ``module:name`` for a user's own."""
    if not isinstance(name, str):
        return as_model(name)
    if ":" in name:
        return as_model(find(name))
    if name.lower() not in known:
        raise unknown("model", name, known)
    return known[name.lower()]


def choose(
    names: str | Model | Sequence[str | Model], known: Mapping[str, Model] = MODELS
) -> dict[str, Model]:
    """Resolve a user's list of models, keyed by the names of their columns."""
    listed = split_names(names) if isinstance(names, str | Sequence) else [names]
    if not listed:
        raise InputError(
            "No model was named. Give one with --model; `crudecast models` lists them."
        )
    chosen: dict[str, Model] = {}
    for place, each in enumerate(listed, 1):
        label, model = _label(each), resolve(each, known)
        if label in chosen and (isinstance(each, str) or model in chosen.values()):
            raise InputError(f"Two of the models share a name, {label}. Give each once.")
        chosen[f"{label}-{place}" if label in chosen else label] = model
    return chosen


def configured(
    models: Mapping[str, Model], preset: str | None, settings: Mapping[str, Any] | None
) -> dict[str, Model]:
    """Apply a preset and then the user's settings, refusing a name that no model has."""
    if preset is not None and preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    settings = settings or {}
    centres = [getattr(model, "centre", model) for model in models.values()]
    has_members = any(hasattr(centre, "members") for centre in centres)
    chosen = tuple(_with_members(model, settings) for model in models.values())
    check_names(chosen, settings, MEMBER_SETTINGS if has_members else ())
    chosen = configure(configure(chosen, PRESETS.get(preset or "", {})), settings)
    return dict(zip(models, chosen, strict=True))


def with_bands(model: Model, probabilities: tuple[float, ...], interval: str | None) -> Bands:
    """Wrap a point forecaster in the named interval method, or in its default one."""
    interval = interval or ("mxq" if isinstance(model, Stack) else "conformal")
    if interval not in INTERVALS:
        raise unknown("interval method", interval, INTERVALS)
    return INTERVALS[interval](centre=model, probabilities=probabilities)


def _label(name: str | Model) -> str:
    if not isinstance(name, str):
        return resolve(name).name
    return name if ":" in name else name.lower()


def _with_members(model: Any, settings: Mapping[str, Any]) -> Model:
    if isinstance(model, Bands):
        return replace(model, centre=_with_members(model.centre, settings))
    if not hasattr(model, "members"):
        return model
    members = choose(settings["members"]).values() if "members" in settings else model.members
    added = choose(settings["add"]).values() if "add" in settings else ()
    return replace(model, members=tuple(dict.fromkeys([*members, *added])))
