"""From today's results to the ledger's entries."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from crudecast.api import requests
from crudecast.api.book_risk import BookRisk
from crudecast.api.options import Request
from crudecast.book.exposure import SHORTFALL, VAR
from crudecast.desk.ledger import Entry
from crudecast.desk.project import Question
from crudecast.desk.timing import first_open, published
from crudecast.evaluation.tracks import NOT_FORECASTS, steps
from crudecast.feeds.sources.opening import read_file
from crudecast.market.history import CURVE, History
from crudecast.redaction import redacted

OWN = "quote"
"""The ``contract`` of a position in a series itself."""
_QUOTED = ("open", "high", "low", "close", "volume")
_SIDE_FILES = ("events", "volumes", "hedges", "fx", "compare")


@dataclass(frozen=True)
class Issue:
    """One question being answered at one moment, ``live`` or not."""

    question: Question
    now: datetime
    live: bool

    def of_brief(self, parts: Mapping[str, Any]) -> Iterator[Entry]:
        """Make the entries of a series' forecast, outlook, bill and position."""
        ahead = parts["Forecast"]
        history, model = ahead.histories[0], ahead.models[0]

        def entry(kind: str, asked: type[Request], frame: pd.DataFrame, **own: Any) -> Entry:
            made = self._entry(kind, asked, frame, [history, *history.markets.values()])
            name, price = redacted(history.name), float(history.close[-1])
            return made._replace(name=name, model=model, unit=history.unit, price=price)._replace(
                **own
            )

        yield entry("forecast", requests.ForecastRequest, ahead.frame)
        if outlook := parts.get("Outlook"):
            # At its last close a month is over, so it is no forecast.
            if len(months := outlook.frame[outlook.frame["y"].isna()]):
                yield entry("outlook", requests.OutlookRequest, months, model=outlook.model)
            if "bill" in outlook.tables:
                total = outlook.tables["bill"].tail(1).select_dtypes("number")
                total = total.assign(**outlook.frame[["ds", "cutoff"]].iloc[-1])
                paid = "hedged" if "hedged" in total else "unhedged"
                own = {"model": paid, "unit": outlook.currency}
                yield entry("bill", requests.OutlookRequest, total, **own)
        if risk := parts.get("Position"):
            frame = risk.frame[["ds", "cutoff", VAR, SHORTFALL]].assign(step=risk.horizon)
            held = [(self.question.key, OWN, risk.position)]
            yield entry("var", requests.RiskRequest, frame, holdings=held)

    def of_book(self, risk: BookRisk) -> Entry:
        """Make the entry of a book's value at risk, with the contracts that it is for."""
        book = risk.book
        sizes: dict[tuple[str, str], float] = defaultdict(float)
        for each in book.positions:
            sizes[each.leg.series, each.leg.contract] += each.size
        held = sorted((*leg, float(size)) for leg, size in sizes.items())
        frame = risk.frame[["ds", "cutoff", VAR, SHORTFALL]].assign(step=risk.horizon)
        markets = [each.upto(book.board.dates[-1]) for each in book.board.markets.values()]
        made = self._entry("var", requests.RiskRequest, frame, markets, held)
        return made._replace(model=risk.record.model, unit=risk.history.unit)

    def _entry(
        self,
        kind: str,
        asked: type[Request],
        frame: pd.DataFrame,
        histories: list[History],
        held: Any = (),
    ) -> Entry:
        question = self.question
        shaping = {field.name for field, option in asked.declared() if not option.neutral}
        keys = sorted(question.written.keys() & shaping - {"as_of", "name"})
        files = [file for key in keys if key in _SIDE_FILES for file in question.files.get(key, ())]
        digest = sha256(json.dumps(held).encode())
        for piece in (*_prices(histories), *map(read_file, files)):
            digest.update(piece)
        return Entry(
            kind=kind,
            series=question.key,
            cutoff=_text(frame["cutoff"].iloc[0]),
            issued=f"{self.now:%Y-%m-%d %H:%M:%S}",
            live=self.live,
            first_open=_text(first_open(histories[0], self.now)),
            version=version("crudecast"),
            request=json.dumps({key: safe(question.written[key]) for key in keys}, sort_keys=True),
            digest=digest.hexdigest(),
            name=redacted(question.request.name or question.key),
            model="",
            unit="",
            price=None,
            figures=_figures(frame),
            holdings=held,
        )


def _prices(histories: Iterable[History]) -> Iterator[bytes]:
    """Give what was quoted, and nothing derived from it, which a later release might change."""
    for history in sorted(map(published, histories), key=lambda each: each.close.tobytes()):
        yield history.dates.astype("M8[s]").astype("<i8").tobytes()
        for name in sorted(history.columns):
            if name in _QUOTED or name.startswith(CURVE):
                # A NaN has many spellings.
                yield np.nan_to_num(history[name], nan=np.inf).astype("<f8").tobytes()


def _figures(frame: pd.DataFrame) -> list[tuple[str, int, str, float]]:
    values = frame.drop(columns=NOT_FORECASTS, errors="ignore")
    places = list(zip(map(_text, frame["ds"]), steps(frame.assign(unique_id="")), strict=True))
    return [
        (date, int(step), name, value)
        for name, column in zip(map(redacted, values), values.to_numpy(float).T, strict=True)
        for (date, step), value in zip(places, column.tolist(), strict=True)
        if math.isfinite(value)
    ]


def _text(date: Any) -> str:
    return str(pd.Timestamp(date)).removesuffix(" 00:00:00")


def safe(value: Any) -> Any:
    """Give a key's value as the ledger keeps it, with no login or query."""
    if isinstance(value, dict):
        return {redacted(key): safe(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(safe, value))
    return value if isinstance(value, int | float) else redacted(value)
