"""The options of a table for print. They load no library until they are given."""

from typing import Annotated, Any

from crudecast.api.options import Request, Several
from crudecast.errors import InputError, flag
from crudecast.options import Option, names, one_of, whole

PRINT = "print"
SCORE_TABLES = ("scores", "tests", "years", "regimes", "verdicts", "best")
TABLES = (*SCORE_TABLES, PRINT)


def score_names(value: Any, name: str) -> tuple[str, ...]:
    """Accept scores that can be printed, such as ``"rmse,picp-95"``."""
    from crudecast.evaluation.ranking import score_named

    found = tuple(dict.fromkeys(str(each).lower() for each in names(value) or [""]))
    for each in found:
        score_named(each)
    return found


def step_numbers(value: Any, name: str) -> tuple[int, ...]:
    """Accept steps, such as ``"1,5,10"``. An outlook's are months, from 0."""
    return tuple(sorted({whole(0, 10**6)(each, name) for each in names(value) or [""]}))


class Printable(Request):
    """A question whose scores can be laid out for print, which ``scores`` or ``steps`` asks for."""

    table: Annotated[
        str | None,
        Option("NAME", f"Export one of: {', '.join(TABLES)}.", one_of(*TABLES)),
    ] = None
    scores: Annotated[
        Several,
        Option("rmse,picp-95", "Scores for the print table.", score_names, True),
    ] = None
    steps: Annotated[
        Several, Option("1,5,10", "Steps for the print table.", step_numbers, True)
    ] = None

    def check(self) -> None:
        super().check()
        if not (self.scores or self.steps):
            return
        if self.table not in (PRINT, type(self).table):
            raise InputError(
                f"{flag('scores')} and {flag('steps')} are for {flag('table')} {PRINT}, and the"
                f" table {self.table} is exported whole. Leave one or the other out."
            )
        object.__setattr__(self, "table", PRINT)
        # The scoreboard would refuse it too, but only after the walk.
        if self.steps and self.steps[-1] > (horizon := getattr(self, "horizon", self.steps[-1])):
            raise InputError(
                f"{flag('steps')} {self.steps[-1]} is beyond {flag('horizon')} {horizon}. Give"
                " steps within it, or a longer horizon."
            )
