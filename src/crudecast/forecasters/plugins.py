"""Users' own models, learners and decompositions, named as ``module:name``."""

import runpy
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import invalidate_caches
from importlib.util import find_spec
from inspect import getmodule, isfunction
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd

from crudecast.engine import Fit, Forecast, Job, Model, Point, Quantiles, Reach, setting
from crudecast.engine.guards import check_class, shaped
from crudecast.engine.parameters import name_of, signature_of
from crudecast.engine.settings import check_choices, rebuild
from crudecast.engine.subclasses import is_users
from crudecast.errors import InputError, blaming, unknown
from crudecast.forecasters.point.decompositions import Decomposition, Splitter
from crudecast.forecasters.point.learning import Kelm, Regressor
from crudecast.forecasters.point.member import Member
from crudecast.inputs import note_input
from crudecast.market.history import History


@dataclass(frozen=True, kw_only=True)
class Function(Model):
    """A user's function of the prices so far and a horizon, giving a price for each step."""

    function: Callable[..., Any] = field(hash=False)
    window: int = setting(1000, "most prices that the function is given")

    @property
    def name(self) -> str:
        return name_of(self.function)

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=min(self.window, 30), prices=self.window)

    def fit(self, history: History, job: Job) -> Fit:
        return Fit(drivers=list(history.drivers) if takes_drivers(self.function) else ())

    def predict(self, fit: Fit, history: History, job: Job) -> Forecast:
        window = history.tail(self.window)
        prices = pd.Series(window.held, window.dates, name="close", copy=True)
        with blaming(f"{self.name}(prices, horizon)"):
            found = self.function(prices, job.horizon, **drivers_for(self.function, window))
        if isinstance(found, Quantiles) and self.gives is Point:
            raise InputError(f"{self.name} returned Quantiles. Write `-> Quantiles` on its def.")
        return shaped(found, self.gives, job.horizon, self.name)


@dataclass(frozen=True, kw_only=True)
class QuantileFunction(Function):
    """A user's function of the prices so far and a horizon, giving each step's quantiles."""

    gives = Quantiles


_WRAPPERS = Function | Regressor | Splitter


def takes_drivers(function: Any) -> bool:
    """Tell whether a function has an argument called ``drivers``."""
    return "drivers" in signature_of(function).parameters


def drivers_for(function: Any, history: History) -> dict[str, pd.DataFrame]:
    """Give a function's ``drivers`` argument, if it has one: each as known on each date."""
    if not takes_drivers(function):
        return {}
    return {"drivers": pd.DataFrame(history.held_drivers, history.dates, copy=True)}


def runs_users_code(model: Model) -> bool:
    """Tell whether a model runs code from outside this package itself, not through its needs."""
    own = [model, model.learner, model.decomposition] if isinstance(model, Member) else [model]
    return any(is_users(type(each)) or isinstance(each, _WRAPPERS) for each in own)


def afresh(function: Any) -> Callable[[], Any]:
    """Give a maker of a function, or of a name for one, with no memory of earlier calls."""
    if isinstance(function, str):
        return partial(find, function)
    module = getmodule(function)
    own = isfunction(function) and module and "-packages" not in getattr(module, "__file__", "")
    with ExitStack() as exits, suppress(Exception):  # What cannot be copied is used as it is.
        if own and module.__name__ not in cloudpickle.list_registry_pickle_by_value():  # type: ignore[union-attr]
            cloudpickle.register_pickle_by_value(module)
            exits.callback(cloudpickle.unregister_pickle_by_value, module)
        make = partial(cloudpickle.loads, cloudpickle.dumps(function))
        make()
        return make
    return lambda: function


def find(reference: str) -> Any:
    """Look up ``module:name`` or ``file.py:name``, in the source as it is now."""
    module, _, name = reference.rpartition(":")
    if module == "__main__":
        contents = vars(sys.modules[module])
    else:
        # Running the source, in place of importing it, sees every edit, and lets what it defines
        # travel whole to workers that cannot import it.
        path = _source(module)
        note_input(path)
        with blaming(f"Loading {module}"):
            contents = runpy.run_path(path, run_name=f"{module.removesuffix('.py')}_plugin")
    if name not in contents:
        raise unknown(f"name in {module}", name, (key for key in contents if key[0] != "_"))
    return contents[name]


def as_model(thing: Any) -> Model:
    """Make a model of a model, a scikit-learn regressor, a decomposition or a function."""
    if isinstance(thing, type):
        with blaming(f"{thing.__name__}()"):
            thing = thing()
    if isinstance(thing, Decomposition):
        thing = Member(learner=Kelm(), decomposition=thing)
    if isinstance(thing, Model):
        check_class(thing, Model)
        check_choices(thing)
        # Rebuilding gives every part's attributes a field, so that later copies keep them.
        return rebuild(thing, lambda part: part)
    if hasattr(thing, "get_params"):
        return Member(learner=Regressor(thing))
    if callable(thing):
        returns = signature_of(thing).return_annotation
        quantiles = returns is Quantiles or str(returns).endswith("Quantiles")
        return (QuantileFunction if quantiles else Function)(function=thing)
    raise InputError(
        f"A {type(thing).__name__} cannot be a model. Give a function of prices and a horizon,"
        " a scikit-learn regressor, or a Model or Decomposition from crudecast.extend."
    )


def _source(module: str) -> str:
    if module.endswith(".py") and Path(module).is_file():
        return module
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if Path(f"{module}.py").is_file():  # The path may also hold a folder that has since been left.
        return str(Path(f"{module}.py").resolve())
    invalidate_caches()
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec is None or not (spec.origin or "").endswith(".py"):
        raise InputError(
            f"There is no Python module {module!r} here or installed."
            " Write module:name or path/to/file.py:name."
        )
    return str(spec.origin)
