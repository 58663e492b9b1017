"""``risk``: what a position can lose, the odds of crossing a price, and the record of both."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd

from crudecast.api import simulating
from crudecast.api.choices import Levels, Settings, numbers
from crudecast.api.result import Result
from crudecast.api.run import Day, Options, Run, between, recent, today
from crudecast.book import exposure
from crudecast.book.exposure import SHORTFALL_LEVEL, VAR_LEVEL
from crudecast.errors import InputError
from crudecast.evaluation import breaches
from crudecast.evaluation.layout import dates_ahead
from crudecast.feeds.options import Source
from crudecast.forecasters.registry import DEFAULT
from crudecast.forecasters.scenarios.distribution import BANDED_STEPS, Distribution
from crudecast.forecasters.scenarios.paths import central_path, simulate
from crudecast.market.curve import expiry_notes
from crudecast.market.expiry import roll_shifts
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Fan, Table, Text, Trace
from crudecast.views import wording

VAR, SHORTFALL = f"var-{VAR_LEVEL}", f"es-{SHORTFALL_LEVEL}"
_MOST_ASKED = 50
_WORST_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Measured(Result):
    """A position's value at risk at some cutoffs.

    Attributes:
        position: Units held, negative if short; None where only odds were asked for.
        record: ``ds, cutoff, pnl, var-99, es-97.5`` for every cutoff measured.
    """

    history: History
    position: float | None
    horizon: int
    record: pd.DataFrame

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Breaches, tests and quantile loss, for ``auto``, historical simulation and EWMA."""
        return breaches.scores(self.record["pnl"].to_numpy(), self._methods, self.horizon)

    @cached_property
    def _methods(self) -> dict[str, np.ndarray]:
        assert self.position is not None
        rows = self.history.dates.searchsorted(self.record["cutoff"].to_numpy())
        rivals = breaches.textbook_vars(self.history, self.position, self.horizon)
        return {DEFAULT: self.record[VAR].to_numpy()} | {k: v[rows] for k, v in rivals.items()}

    @cached_property
    def _scored(self) -> pd.DataFrame:
        measured = self.record.reindex(columns=["ds", "cutoff", "pnl", VAR, SHORTFALL]).dropna()
        return measured.assign(breach=lambda rows: -rows["pnl"] > rows[VAR])

    def _holding(self) -> str:
        assert self.position is not None
        return (
            f"a {'long' if self.position > 0 else 'short'} position of {abs(self.position):,.10g}"
        )

    def _breach_count(self) -> str:
        breached = self._scored["breach"]
        return (
            f"was breached at {breached.sum():,} of {len(breached):,} cutoffs"
            f" ({breached.mean():.2%}, where {100 - VAR_LEVEL}% is due)"
        )

    def _record_chart(self) -> Chart:
        rows = self.record.assign(**self._methods).set_index("ds")
        breached = self._scored[self._scored["breach"]].set_index("ds")["pnl"]
        traces = [
            Trace(f"{DEFAULT}'s value at risk", -rows[DEFAULT]),
            Trace("breach", breached, "dots"),
            Trace("profit or loss", rows["pnl"]),
            Trace("historical simulation's", -rows["historical"], "guide"),
        ]
        title = f"The record of {VAR_LEVEL}% value at risk over {wording.steps(self.horizon)}"
        money = wording.titled("Profit", wording.currency(self.history))
        return Chart(title, "Date", money, traces)

    def _record_tables(self) -> list[Block]:
        names = {"kupiec": "Kupiec p", "christoffersen": "Christoffersen p"}
        scores = self.scores.drop(columns="n")
        scores = scores.rename(columns=names | {"light": "Basel light", "loss": "quantile loss"})
        formats = {"rate": ".2%"} | dict.fromkeys(names.values(), ".3f")
        worst = self._scored.nsmallest(_WORST_SHOWN, "pnl").rename(columns={"ds": "date"})
        return [
            Table("Beside historical simulation and EWMA", scores, formats),
            Table(wording.titled("The worst days", wording.currency(self.history)), worst),
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Risk(_Measured):
    """Today's value at risk, expected shortfall and odds.

    Attributes:
        odds: For each ``side`` and ``price``, the chances of ``ending`` beyond it and of
            ``touching`` it with any close, today's included.
    """

    odds: pd.DataFrame
    fan: Fan

    def answer(self) -> str:
        row, words = self.frame.iloc[0], [wording.closed_at(self.history)]
        by = f"By {self.history.calendar.label(row['ds'].to_datetime64())}"
        if self.position is not None:
            at_risk, shortfall = (wording.money(row[n], self.history) for n in (VAR, SHORTFALL))
            words.append(
                f"{by}, {self._holding()} has a {VAR_LEVEL}% value at risk of {at_risk} and a"
                f" {SHORTFALL_LEVEL}% expected shortfall of {shortfall}."
            )
        for side, price, ending, touching in self.odds.drop_duplicates("side").to_numpy():
            there = (self.history.close[-1] - price) * (1 if side == "above" else -1) >= 0
            touch = "it is there now" if there else f"of touching it {wording.chance(touching)}"
            words.append(
                f"{f'{by}, the' if len(words) == 1 else 'The'} chance of ending {side}"
                f" {price:,.10g} is {wording.chance(ending)}, and {touch}."
            )
        return " ".join(words)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [self.fan]
        if len(self.odds):
            formats = {"price": ",.10g", "ending": ".1%", "touching": ".1%"}
            blocks.append(Table(f"Odds over {wording.steps(self.horizon)}", self.odds, formats))
            blocks.append(Text("Touching counts closes only, so a touch within a day is likelier."))
        if len(self._scored):
            blocks.append(Text(f"Recent record: the value at risk {self._breach_count()}."))
        return blocks

    def details(self) -> list[Block]:
        return [self._record_chart(), *self._record_tables()] if len(self._scored) else []


class RiskBacktest(_Measured):
    """What the value at risk would have been at each past cutoff, and how it held."""

    def answer(self) -> str:
        subject = (
            f"The {VAR_LEVEL}% value at risk of {self._holding()} over"
            f" {wording.steps(self.horizon)}"
        )
        if not len(self._scored):
            return f"{subject} cannot be scored: no cutoff has a known profit or loss."
        ours = self.scores.iloc[0]
        return f"{subject} {self._breach_count()}, and its Basel light is {ours['light']}."

    def blocks(self) -> list[Block]:
        if not len(self._scored):
            return []
        spaced = f" The tests use one cutoff in {self.horizon}." * (self.horizon > 1)
        scores, worst = self._record_tables()
        key = (
            "A small Kupiec p means too many or too few breaches, and a small Christoffersen p"
            " that they cluster. The light is for the last 250 outcomes. A lower quantile loss"
            f" is better.{spaced}"
        )
        return [self._record_chart(), scores, Text(key), worst]


def risk(
    source: Source,
    *,
    position: float | None = None,
    horizon: int = 1,
    above: Levels | None = None,
    below: Levels | None = None,
    start: Day | None = None,
    end: Day | None = None,
    paths: int = simulating.PATHS,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Risk | RiskBacktest:
    """Give 99% value at risk, 97.5% expected shortfall, and the odds of crossing prices.

    Args:
        source: A path, an address, a source's name or a pandas object, holding one series.
        position: Units held, in the price's own unit; negative if short.
        horizon: Steps for which it is held.
        above: Prices whose odds of being passed are wanted: one, several, or ``"80,90"``.
        below: Likewise, on the way down.
        start: Evaluate the value at risk from this cutoff on.
        end: The last cutoff to evaluate.
        paths: Paths behind the odds, and behind the losses past 21 steps.
        settings: Changes to ``auto``'s settings, by name.
        options: See ``Options``.
    """
    asked = {"position": position, "horizon": horizon, "above": above, "below": below}
    how = {"start": start, "end": end, "paths": paths, "settings": settings}
    run = Run("risk", options, source=source, **asked, **how)
    live = start is None and end is None
    prices = _prices("above", above) + _prices("below", below)
    _check_question(position, bool(prices), live)
    cutoffs = today if live else between(start, end)
    history = run.only(run.load(source, live=live))
    horizon = simulating.checked_horizon(history, horizon)
    paths = simulating.checked_paths(paths, horizon)
    # A record past the banded steps needs paths at every cutoff, which is too slow for today.
    if live and position is not None and horizon <= BANDED_STEPS:
        cutoffs = recent

    walked, rows = simulating.walk_auto(run, history, settings, horizon, cutoffs)
    span = np.array(walked.cutoffs)
    record = pd.DataFrame(
        {"ds": dates_ahead(history, horizon)[span + horizon], "cutoff": history.dates[span]}
    )
    record["pnl"] = np.nan
    if position is not None:
        record["pnl"] = position * breaches.gains(history, horizon)[span] + 0.0
        record[[VAR, SHORTFALL]] = [
            exposure.loss(seen, bands, position, horizon, paths, run.seed)
            for seen, bands in simulating.each_cutoff(run, walked, rows, walked.cutoffs)
        ]
    fields = {"history": history, "position": position, "horizon": horizon, "record": record}
    if not live:
        if rolled := record["pnl"][span + horizon < len(history)].isna().sum():
            run.notes.append(
                f"{rolled:,} of {len(span):,} cutoffs are not scored, since the contract changes"
                " within their horizon by an unknown amount."
            )
        return RiskBacktest(frame=record, **fields, **run.account(f"Risk record of {history.name}"))

    run.note(history, expiry_notes(history, horizon))
    odds, fan = _odds(history, Distribution.of(history, rows[-1]), prices, horizon, paths, run.seed)
    frame = record.tail(1).reset_index(drop=True)
    for side, price, *chances in odds.to_numpy():
        frame[[f"{kind}-{side}-{price:.10g}" for kind in ("end", "touch")]] = [chances]
    return Risk(frame=frame, odds=odds, fan=fan, **fields, **run.account(f"Risk of {history.name}"))


def _prices(side: str, given: Levels | None) -> list[tuple[str, float]]:
    listed = [] if given is None else numbers(f"--{side}", given)
    if len(listed) > _MOST_ASKED:
        raise InputError(f"--{side} got {len(listed)} prices. Give at most {_MOST_ASKED}.")
    return [(side, simulating.finite(f"--{side}", price)) for price in dict.fromkeys(listed)]


def _check_question(position: float | None, odds: bool, live: bool) -> None:
    if position is not None and not simulating.finite("--position", position):
        raise InputError("--position 0 has no risk. Give the units held, negative if short.")
    if not live and (position is None or odds):
        raise InputError(
            "--start evaluates a position's value at risk. Give --position, and leave out"
            " --above and --below, which are for today."
        )
    if position is None and not odds:
        raise InputError(
            "There is nothing to measure. Give --position BARRELS for the value at risk, or"
            " --above PRICE or --below PRICE for the odds."
        )


def _odds(
    history: History,
    bands: Distribution,
    prices: list[tuple[str, float]],
    horizon: int,
    paths: int,
    seed: int,
) -> tuple[pd.DataFrame, Fan]:
    """Count the odds on the quoted price, which unlike a position does jump at a roll."""
    shifts = roll_shifts(history, horizon)
    closes = simulate(history, bands, shifts, paths, seed)
    rows = [(side, at, *exposure.odds(history.close[-1], closes, at, side)) for side, at in prices]
    fan = simulating.path_fan(history, central_path(history, bands, shifts), closes)
    if prices:
        asked = pd.Series([at for _, at in prices], [fan.forecast.index[-1]] * len(prices))
        fan = replace(fan, marks={"prices asked about": asked})
    return pd.DataFrame(rows, columns=["side", "price", *exposure.Odds._fields]), fan
