"""Models and interval methods by name, and how a user's choices become settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from crudecast.engine import Model, Point, Quantiles
from crudecast.engine.settings import check_names, configure
from crudecast.errors import InputError, flag, unknown
from crudecast.forecasters.density.bands import Bands
from crudecast.forecasters.density.conformal import Conformal
from crudecast.forecasters.density.mxq import Mxq
from crudecast.forecasters.density.resampled import Bootstrap, Kde
from crudecast.forecasters.density.rivals import Ewma, Garch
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
from crudecast.forecasters.point.naive import BENCHMARK, NAIVE, NoChange
from crudecast.forecasters.point.pass_through import PassThrough
from crudecast.forecasters.point.resting import Resting, UntilDriversLead, UntilPattern
from crudecast.forecasters.point.stacks import Blend, Stack
from crudecast.forecasters.tuning import Tuned, TunedBands
from crudecast.options import names

DEFAULT = "auto"

_C = tuple(Member(learner=each, decomposition=Ceemdan()) for each in (Lstm(), Gru(), Kelm()))
_RV = tuple(Member(learner=each, decomposition=Vmd()) for each in (Lstm(), Gru(), Kelm()))
_PLAIN = tuple(Member(learner=each) for each in (Lstm(), Gru(), Cnn(), Kelm()))
_GROUPS = {"c": _C, "rv": _RV, "crv": _C + _RV}

MODELS: dict[str, Model] = {
    "auto": Auto(
        members=(
            Linear(),
            UntilPattern(member=_RV[2]),
            UntilDriversLead(member=Dmkl(steps=1, most_drivers=4)),
            PassThrough(),
        )
    ),
    BENCHMARK: NoChange(),
    **{member.name: member for member in _PLAIN + _C + _RV},
    **{f"m{key}": Blend(members=group, label=f"m{key}") for key, group in _GROUPS.items()},
    **{f"mx{key}": Stack(members=group, label=f"mx{key}") for key, group in _GROUPS.items()},
    **{model.name: model for model in (Dmkl(), Linear(), PassThrough(), Arima(), Ffnn(), Grnn())},
    **{model.name: model for model in (Garch(), Ewma())},
    **NAIVE,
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


def resolve(name: str | Model, known: Mapping[str, Model] = MODELS) -> Model:
    """Find a model by its name, or by ``module:name`` for a user's own."""
    if not isinstance(name, str):
        return as_model(name)
    if ":" in name:
        return as_model(find(name))
    if name.lower() not in known:
        raise unknown("model", name, known)
    return known[name.lower()]


def choose(given: Any, known: Mapping[str, Model] = MODELS) -> dict[str, Model]:
    """Resolve a user's list or dictionary of models, keyed by the names of their columns."""
    listed = names(given)
    if not listed:
        raise InputError(
            f"No model was named. Give one with {flag('model')}; `crudecast models` lists them."
        )
    chosen: dict[str, Model] = {}
    for place, each in enumerate(listed, 1):
        if isinstance(each, Mapping):
            chosen |= {key: _keyed(key, value, known, chosen) for key, value in each.items()}
            continue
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


def with_bands(model: Model, interval: str | None = None) -> Model:
    """Give a model the named interval method; by default its own distribution, or its usual one."""
    if model.gives not in (Point, Quantiles):
        raise InputError(
            f"{model.name} does not forecast prices. Choose from: {', '.join(MODELS)}."
        )
    if model.gives is Quantiles and interval is None:
        return model
    interval = interval or ("mxq" if isinstance(model, Stack) else "conformal")
    if interval not in INTERVALS:
        raise unknown("interval method", interval, INTERVALS)
    return INTERVALS[interval](centre=model)


def column_of(name: Any, given: Any) -> str:
    """Give the column of the model so named, be it one of those ``given`` or any other."""
    if not isinstance(name, str):
        raise InputError(
            f"{flag('benchmark')} takes a name. Put the model among {flag('model')}'s, and name it."
        )
    return name if name in choose(given) else _label(name)


def beside_benchmark(
    given: Any,
    interval: str | None,
    preset: str | None,
    settings: Mapping[str, Any] | None,
    *,
    tune: Mapping[str, Sequence[Any]] | None = None,
    benchmark: str = BENCHMARK,
) -> dict[str, Model]:
    """Give the models asked for, with their bands, and beside them the benchmark and no-change.

    Args:
        tune: Settings whose values each model that has them chooses among. No-change never does.
    """
    banded = {name: with_bands(model, interval) for name, model in choose(given).items()}
    for name in (benchmark, BENCHMARK):
        if name not in banded:
            banded[name] = with_bands(resolve(name))
    models = configured(banded, preset, settings)
    if not tune:
        return models
    grid = [dict(zip(tune, values, strict=True)) for values in product(*tune.values())]
    tunable = {name: model for name, model in banded.items() if name != BENCHMARK} or banded
    variants = [configured(banded, preset, {**(settings or {}), **point}) for point in grid]
    labels = tuple(", ".join(f"{key}={value}" for key, value in each.items()) for each in grid)
    tuned = {name: _tuned(tuple(each[name] for each in variants), labels) for name in tunable}
    return models | tuned


def _tuned(candidates: tuple[Any, ...], labels: tuple[str, ...]) -> Model:
    """Where only the centres differ, bands go round the choice, and so allow for its errors."""
    first = candidates[0]
    if len(set(candidates)) == 1:
        return first
    centre = getattr(first, "centre", first)
    if isinstance(first, Bands) and centre.gives is Point:
        centres = tuple(each.centre for each in candidates)
        if all(replace(each, centre=centre) == first for each in candidates):
            return replace(
                first, centre=Tuned(candidates=centres, labels=labels, refit=centre.refit)
            )
    refit = first.refit if centre.refit == "year" else centre.refit
    return TunedBands(candidates=candidates, labels=labels, refit=refit)


def of_family(
    command: str, given: Any, added: Sequence[str], preset: str | None, settings: Any
) -> dict[str, Any]:
    """Give the models asked for among one command's own, and those that it always adds."""
    known = FAMILIES[command]
    chosen = choose(given, known)
    for name, model in chosen.items():
        if not isinstance(model, tuple(map(type, known.values()))) or getattr(
            model, "same_day", False
        ):
            raise InputError(f"{name} is no model of {command}. Choose from: {', '.join(known)}.")
    return configured(chosen | {n: known[n] for n in added if n not in chosen}, preset, settings)


def _keyed(key: Any, value: Any, known: Mapping[str, Model], chosen: Mapping[str, Model]) -> Model:
    model, taken = resolve(value, known), {"", "unique_id", "ds", "cutoff", "step", "y", *chosen}
    posing = key in (BENCHMARK, *NAIVE) and model != known.get(key)
    if not isinstance(key, str) or key in taken or posing:
        raise InputError(
            f"{key!r} cannot name a model. Give text that names no column, other model or"
            " benchmark."
        )
    return model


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
    woken = {each.name for each in added}
    kept = [each for each in members if not (isinstance(each, Resting) and each.name in woken)]
    return replace(model, members=tuple(dict.fromkeys([*kept, *added])))
