"""Users' own models, learners and decompositions, named as ``module:name``."""

import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crudecast.engine import Fit, Job, Model, Point, Reach, setting
from crudecast.engine.settings import rebuild
from crudecast.errors import InputError, blaming, unknown
from crudecast.forecasters.point.decompositions import Decomposition
from crudecast.forecasters.point.learning import Kelm, Regressor
from crudecast.forecasters.point.member import Member
from crudecast.inputs import note_input
from crudecast.market.history import History


@dataclass(frozen=True, kw_only=True)
class Function(Model):
    """A user's function of the prices so far and a horizon, giving a price for each step."""

    function: Callable[[pd.Series, int], Any]
    window: int = setting(1000, "most prices that the function is given")

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "function")

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=min(self.window, 30), prices=self.window)

    def predict(self, fit: Fit, history: History, job: Job) -> Point:
        window = history.tail(self.window)
        prices = pd.Series(window.held, window.dates, name="close", copy=True)
        with blaming(f"{self.name}(prices, horizon)"):
            row = np.ravel(np.asarray(self.function(prices, job.horizon), dtype=np.float64))
        if len(row) != job.horizon:
            raise InputError(
                f"{self.name} gave {len(row)} values for a horizon of {job.horizon}."
                " Return one price for each step."
            )
        return Point(row)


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
        # Rebuilding gives every part's attributes a field, so that later copies keep them.
        return rebuild(thing, lambda part: part)
    if hasattr(thing, "get_params"):
        return Member(learner=Regressor(thing))
    if callable(thing):
        return Function(function=thing)
    raise InputError(
        f"A {type(thing).__name__} cannot be a model. Give a function of prices and a horizon,"
        " a scikit-learn regressor, or a Model or Decomposition from crudecast.extend."
    )


def _source(module: str) -> str:
    if module.endswith(".py") and Path(module).is_file():
        return module
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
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
