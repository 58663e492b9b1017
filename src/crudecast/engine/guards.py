"""The rules that a user's model must keep, each with a message in place of a traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import Field
from functools import wraps
from typing import Any

import numpy as np

from crudecast.engine.forecasts import GRID, Forecast, Point, Quantiles
from crudecast.errors import InputError, blaming


@contextmanager
def guarded(what: str) -> Iterator[None]:
    """As ``blaming``, but leave a failure of arithmetic to the walk, which has a stand-in."""
    try:
        yield
    except (ArithmeticError, np.linalg.LinAlgError):
        raise
    except Exception:
        with blaming(what):
            raise


def shaped(found: Any, gives: type[Forecast], horizon: int, name: str) -> Forecast:
    """Take what a user's code predicted as the type that it gives, or name the rule it breaks."""
    if isinstance(found, Forecast) and not isinstance(found, gives):
        return found  # The task refuses it.
    if gives not in (Point, Quantiles):
        return found
    given = found.values if isinstance(found, Forecast) else found
    rule = "Return one price for each step."
    if gives is Quantiles:
        rule = "Return Quantiles.of(probabilities, prices), with a row of prices for each step."
    try:
        values = np.asarray("" if given is None else given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} gave a {type(given).__name__}, not prices. {rule}") from None
    if gives is Point and values.size == horizon == max(values.shape, default=1):
        return Point(values.ravel())
    if gives is Quantiles and values.shape == (horizon, len(GRID)):
        return Quantiles(np.sort(values))
    what = f"{values.size} values" if values.ndim < 2 else f"values shaped {values.shape}"
    raise InputError(f"{name} gave {what} for a horizon of {horizon}. {rule}")


def guard_methods(kind: type, returned: dict[str, type]) -> None:
    """Have a user's class check its own ``predict``, and the types that some methods return."""
    for method in vars(kind).keys() & {*returned, "predict"}:
        if callable(original := vars(kind)[method]) and not isinstance(original, staticmethod):
            setattr(kind, method, _checked(original, method, returned.get(method)))


def _checked(original: Callable[..., Any], method: str, wanted: type | None) -> Callable[..., Any]:
    @wraps(original)
    def checked(self: Any, *given: Any, **named: Any) -> Any:
        with guarded(f"{type(self).__name__}.{method}"):
            found = original(self, *given, **named)
        if named:  # Only its own class calls it so.
            return found
        if wanted is None:
            forecast = shaped(found, self.gives, given[-1].horizon, self.name)
            # A subclass may do arithmetic on what its parent returns.
            return forecast if isinstance(found, Forecast) else getattr(forecast, "values", found)
        if not isinstance(found, wanted):
            raise InputError(
                f"{type(self).__name__}.{method} returned a {type(found).__name__}. Return a"
                f" {wanted.__name__}, as in docs/extending.md."
            )
        return found

    return checked


def check_class(model: Any, base: type) -> None:
    """Refuse a model whose class lacks what the walk calls, or declares settings in vain."""
    kind = type(model)
    for method, arguments in (("reach", "job"), ("predict", "fit, history, job")):
        if getattr(kind, method) is getattr(base, method):
            raise InputError(
                f"{kind.__name__} has no {method}. Give it `def {method}(self, {arguments})`, as"
                " in docs/extending.md."
            )
    for name in dir(kind):
        if isinstance(getattr(kind, name, None), Field):
            raise InputError(
                f"{kind.__name__} declares the setting {name}, and is no dataclass. Write"
                " @dataclass(frozen=True, kw_only=True) above the class."
            )
