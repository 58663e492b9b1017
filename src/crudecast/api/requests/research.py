"""Requests that look inside a model or a paper."""

from dataclasses import field
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from crudecast.api import options as shared
from crudecast.api.options import Modelled, Request, Running, Sourced, Span
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Curves
from crudecast.options import Option, names, one_of, whole


def _methods(value: Any, name: str) -> tuple[str, ...]:
    return tuple(one_of("vmd", "ceemdan")(each, name) for each in names(value) or [""])


class AuditRequest(Modelled, Span):
    """Does this model look ahead, and how much would it gain if it did?"""

    command = "audit"
    live = False
    model: shared.Models = None
    function: Annotated[Any, Option("MODULE:NAME", "Audit this function of the prices.")] = None
    hindsight: Annotated[bool, Option("", "Decompose the whole series, as the papers do.")] = False
    cutoffs: Annotated[
        int | None, Option("N", "How many to test: 5, or many for a function.", whole(1, 10**6))
    ] = None
    horizon: shared.Horizon = 3
    preset: shared.Preset = None

    def check(self) -> None:
        super().check()
        if self.function and (self.model or self.hindsight or self.preset or self.settings):
            others = ", ".join(map(flag, ("model", "hindsight", "preset", "settings")))
            raise InputError(f"{flag('function')} is audited on its own. Leave out {others}.")


class ReproduceRequest(Running):
    """What becomes of the paper's tables?"""

    command = "reproduce"
    paper: Annotated[
        str, Option("PAPER", "mxcrv, dmkl or logistic.", one_of("mxcrv", "dmkl", "logistic"))
    ] = field(kw_only=False)
    data: Annotated[str | PathLike[str] | None, Option("FOLDER", "The price files.")] = None
    full: Annotated[bool, Option("", "Use the paper's own budgets throughout.")] = False
    settings: shared.Settings = None

    def check(self) -> None:
        if self.data is not None and not Path(self.data).is_dir():
            raise InputError(
                f"{flag('data')} {self.data} is not a folder. Give the folder that holds the files."
            )


class DecomposeRequest(Sourced, Span):
    """What are the components?"""

    command = "decompose"
    method: Annotated[shared.Several, Option("vmd,ceemdan", "Which to make.", _methods, True)] = (
        "vmd",
        "ceemdan",
    )
    curve: Curves = None
    settings: shared.Settings = None
    seed: shared.Seed = 0


class ModelsRequest(Request):
    """Which models are there, with which settings?"""

    command = "models"
    model: Annotated[shared.Several, Option("[MODEL]", "Show this model's settings.", names)] = (
        field(default=None, kw_only=False)
    )
    interval: shared.Interval = None
    preset: shared.Preset = None
    settings: shared.Settings = None
