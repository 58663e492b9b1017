"""``risk``: what a position can lose, the odds of crossing a price, and the record of both."""

from typing import Any

import pandas as pd

from crudecast.api.book_risk import run_book
from crudecast.api.cutoffs import between, recent, today
from crudecast.api.requests import RiskRequest
from crudecast.api.risk_record import RiskBacktest, unscored_notes
from crudecast.api.run import Run
from crudecast.api.scenarios import dated_bands, density_model, paths_model
from crudecast.api.verbs import verb
from crudecast.book import exposure
from crudecast.evaluation.breaches import RiskRecord, risk_table
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Steps
from crudecast.views.risk import RiskView


class Risk(RiskBacktest):
    """Today's value at risk, expected shortfall and odds.

    Attributes:
        odds: For each ``side`` and ``price``, the chances of ``ending`` beyond it and of
            ``touching`` it with any close, today's included.
        bands: The quote's ``centre``, ``lo-80`` and so on, by date.
    """

    view = RiskView

    odds: pd.DataFrame
    bands: pd.DataFrame


def run_risk(run: Run[RiskRequest]) -> Risk | RiskBacktest:
    """Give 99% value at risk, 97.5% expected shortfall, and the odds of crossing prices.

    They are read from the model's predictive distribution and, past 21 steps and for the odds,
    from filtered historical simulation. A ``book`` takes the place of the source and the position.

    Example:
        >>> list(crudecast.risk("sample", position=1000, below=40).to_frame())[3:]
        ['var-99', 'es-97.5', 'end-below-40', 'touch-below-40']
    """
    if run.request.book is not None:
        return run_book(run)
    request, (name, bands) = run.request, density_model(run.request)
    history, horizon, position = run.only(run.histories), request.horizon, request.position
    # The odds are on the quote, which unlike a position does jump at a roll.
    quote = paths_model(request, bands, history, Steps(horizon))
    if horizon > BANDED_STEPS:
        bands = paths_model(request, bands, history, Steps(horizon, horizon), held=True)
    # A record past the banded steps needs paths at every cutoff, which is too slow for today.
    cutoffs = recent if position and horizon <= BANDED_STEPS else today
    [walked] = run.walk(
        {name: bands} if position else {},
        min(horizon, BANDED_STEPS),
        cutoffs if request.live else between(request),
        level=2 * exposure.VAR_LEVEL - 100,
        drawn={name: quote} if request.live else {},
    )
    table = risk_table(walked, bands, position, horizon)
    record = RiskRecord.of(table, history, name, position, horizon)
    fields: dict[str, Any] = {"history": history, "position": position, "horizon": horizon}
    fields["record"] = record
    if not request.live:
        if horizon <= BANDED_STEPS:
            run.unused(f"up to {BANDED_STEPS} steps the record needs no paths", "paths")
        due = table["pnl"].to_numpy()[walked.cutoffs + horizon < len(history)]
        why = "the contract changes within their horizon by an unknown amount"
        run.notes += unscored_notes(due, len(table), why)
        tables = {"risk": table} | record.tables
        return run.result(RiskBacktest, "Risk record of {}", frame=table, tables=tables, **fields)

    run.look_ahead(history, horizon)
    closes, frame, odds = walked.latest(quote), table.tail(1).reset_index(drop=True), []
    for side, prices in (("above", request.above), ("below", request.below)):
        for price in prices or ():
            chances = exposure.odds(history.close[-1], closes.values, price, side)
            frame[[f"{kind}-{side}-{price:.10g}" for kind in ("end", "touch")]] = [chances]
            odds.append((side, price, *chances))
    fields["odds"] = pd.DataFrame(odds, columns=["side", "price", *exposure.Odds._fields])
    fields["tables"] = {"risk": frame} | ({"odds": fields["odds"]} if odds else {}) | record.tables
    return run.result(Risk, "Risk of {}", frame=frame, bands=dated_bands(history, closes), **fields)


risk = verb(RiskRequest, run_risk)
