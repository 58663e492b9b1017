"""Forecast tables from any tool, checked and merged into one that can be scored."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.errors import InputError, flag
from crudecast.evaluation.forecast_tables import ROW, Tables, checked, iso_dates, models_of
from crudecast.evaluation.saved_outlooks import check_prices, open_months
from crudecast.evaluation.stacking import stacked
from crudecast.evaluation.tracks import BENCHMARK, KEYS, is_outlook

AGREEMENT = 2e-4
"""Two prices agree within this share of the typical price, which allows for rounding to cents."""
_MOST_ROLLING = 0.3
"""The share of steps that can cross an expiry: one in four, for weekly bars."""

Rolls = Callable[[pd.Index, pd.Index], Floats]
"""Gives the jump of the quote from each cutoff to each date, as known at the cutoff."""


@dataclass(frozen=True, eq=False)
class Joined:
    """A table for ``scoreboard``, with notes on all that was left out, renamed or assumed."""

    frame: pd.DataFrame
    notes: tuple[str, ...]


def join_forecasts(
    frames: Mapping[str, pd.DataFrame],
    prices: pd.Series | None = None,
    averages: pd.Series | None = None,
    rolls: Rolls | None = None,
) -> Joined:
    """Stack the tables of the same models, and merge the rest on the rows that they share.

    Args:
        frames: Tables in the backtest layout, keyed by a short name such as the file's. Dates
            may be ISO text. A model whose forecasts differ between two becomes ``model (name)``.
        prices: The series' prices by date. They give no-change, and outcomes that the tables lack.
            Without them no-change is ``y`` on each cutoff's date.
        averages: The series' averages by whole month, which stand for ``prices`` in outlooks.
        rolls: For a series that rolls. No-change then follows the contract held, as a table's own
            column does, which is kept wherever it does not contradict the prices.
    """
    if not frames:
        raise InputError("There is no table to score. Give at least one file of forecasts.")
    notes: list[str] = []
    tables = {name: checked(name, frame, notes) for name, frame in frames.items()}
    if prices is not None:
        prices = prices.set_axis(iso_dates(prices.index)).dropna().sort_index()
        tables = _of_these_prices(tables, prices, notes)
    if monthly := any(map(is_outlook, tables.values())):
        tables, prices = open_months(tables, notes), None
    if monthly and averages is not None:
        check_prices(tables, averages)
        prices = averages.set_axis(iso_dates(averages.index.end_time.normalize()))
    series: dict[str, Tables] = {}
    for name, table in _under_one_name(tables, notes).items():
        for unique_id, rows in table.groupby("unique_id", sort=False):
            series.setdefault(unique_id, {})[name] = rows.set_index(ROW).sort_index()
    if len(series) > 1 and prices is not None:
        raise InputError(
            f"The tables hold {len(series)} series ({', '.join(series)}), but {flag('data')} gives"
            f" the prices of one. Score one series at a time, or leave out {flag('data')}."
        )
    if len(series) > 1:
        notes.append(f"The tables hold {len(series)} series, which are scored apart.")
    parts = [_join_series(name, own, prices, monthly, rolls, notes) for name, own in series.items()]
    return Joined(pd.concat(parts, ignore_index=True), tuple(notes))


def _of_these_prices(tables: Tables, prices: pd.Series, notes: list[str]) -> Tables:
    """Give one ``unique_id`` to the tables whose no-change is these prices."""
    renamed, first = dict(tables), None
    for name, table in tables.items():
        own, *others = table["unique_id"].unique()
        if others or BENCHMARK not in table:
            continue
        last = table[table["step"] == 1].set_index("cutoff")[BENCHMARK].dropna()
        if last.index.isin(prices.index).any() and _differs(last, prices).mean() <= _MOST_ROLLING:
            first = first or own
            renamed[name] = table.assign(unique_id=first)
    if count := sum(not renamed[n]["unique_id"].equals(t["unique_id"]) for n, t in tables.items()):
        notes.append(f"Took {count} more of the tables to be of {first!r}, as their prices agree.")
    return renamed


def _under_one_name(tables: Tables, notes: list[str]) -> Tables:
    """Give tables of one series each the same ``unique_id``, where their prices prove them one."""
    seen: dict[str, pd.Series] = {}
    renamed = dict(tables)
    for name, table in tables.items():
        own, *others = table["unique_id"].unique()
        if others or own in seen:
            continue
        y = table.groupby("ds")["y"].first().dropna()
        for unique_id, known in seen.items():
            if y.index.isin(known.index).any() and not _differs(y, known).any():
                notes.append(f"{name}: took {own!r} to be {unique_id!r}, as their prices agree.")
                renamed[name] = table.assign(unique_id=unique_id)
                break
        else:
            seen[own] = y
    return renamed


def _join_series(
    unique_id: str,
    tables: Tables,
    prices: pd.Series | None,
    monthly: bool,
    rolls: Rolls | None,
    notes: list[str],
) -> pd.DataFrame:
    outcomes = _outcomes(unique_id, tables, prices)
    tables = stacked(tables, notes)
    shared = _shared_rows(unique_id, tables, notes)
    tables = {name: table.loc[shared] for name, table in tables.items()}
    cutoffs, dates = (shared.get_level_values(level) for level in ROW)

    own = [name for name, table in tables.items() if BENCHMARK in models_of(table)]
    # Only the cutoff's own price will do: an older one would make any model look skilful.
    # An outlook's own is the only one that knows how much of the current month was fixed.
    last = outcomes.reindex(cutoffs)
    if own and (monthly or prices is None or _only_rolls(tables[own[0]], outcomes)):
        last = tables[own[0]][BENCHMARK]
    elif rolls and not monthly:
        last += rolls(cutoffs, dates)
    if not own and prices is None:
        notes.append(f"{unique_id}: no-change is y on each cutoff's date.")
    no_change = pd.Series(last.to_numpy(float), shared, name=BENCHMARK)
    if no_change.isna().all():
        raise InputError(
            f"No price of {unique_id} is known on any cutoff, and no-change needs it. "
            f"Give prices that cover the cutoffs with {flag('data')} SOURCE."
        )
    if lacking := cutoffs[no_change.isna()].nunique():
        notes.append(
            f"{unique_id}: left out {lacking:,} of {cutoffs.nunique():,} cutoffs whose own price "
            f"is unknown; {flag('data')} with prices for those dates would keep them."
        )

    step = pd.concat([table["step"] for table in tables.values()], axis=1).max(axis=1)
    y = outcomes.reindex(dates).to_numpy()
    head = pd.DataFrame({"unique_id": unique_id, "y": y, "step": step.astype(int)}, shared)
    joined = pd.concat([head, no_change, *_forecasts(tables, no_change, notes)], axis=1)
    # Only a copy merges the columns into one block; pandas warns of a hundred.
    joined = joined[no_change.notna()].copy().reset_index()
    if joined["y"].isna().all():
        raise InputError(
            f"No forecast of {unique_id} has an outcome in y, so there is nothing to score. "
            f"Give the prices that followed with {flag('data')} SOURCE."
        )
    if pending := joined["y"].isna().sum():
        notes.append(f"{unique_id}: {pending:,} rows have no outcome and are not scored.")
    return joined[[*KEYS, *joined.columns.drop(KEYS)]]


def _only_rolls(table: pd.DataFrame, prices: pd.Series) -> bool:
    """Tell a no-change that is the cutoff's price but for rolls: mostly so, at the first step."""
    first = table[BENCHMARK][table["step"] == table["step"].min()].droplevel("ds").dropna()
    first = first[first.index.isin(prices.index)]
    return len(first) > 0 and _differs(first, prices).mean() <= _MOST_ROLLING


def _outcomes(unique_id: str, tables: Tables, prices: pd.Series | None) -> pd.Series:
    """Pool the prices by date, refusing any two that disagree."""
    sources = [(name, table["y"].droplevel("cutoff").dropna()) for name, table in tables.items()]
    if prices is not None:
        sources.append((flag("data"), prices))
    pooled = pd.concat([y for _, y in sources]).groupby(level=0).first()
    for name, y in sources:
        if (wrong := _differs(y, pooled)).any():
            date, value = y.index[wrong][0], y[wrong].iloc[0]
            first = next(name for name, other in sources if date in other.index)
            raise InputError(
                f"{unique_id} on {date:%Y-%m-%d} is {pooled[date]:g} in {first} but {value:g} in "
                f"{name}. Forecasts are compared on the same prices: check that both hold the "
                "same series, in the same units."
            )
    return pooled


def _shared_rows(unique_id: str, tables: Tables, notes: list[str]) -> pd.Index:
    shared = reduce(pd.Index.intersection, (table.index for table in tables.values()))
    if shared.empty:
        spans = ", ".join(
            f"{name} runs from {table.index[0][0]:%Y-%m-%d} to {table.index[-1][0]:%Y-%m-%d}"
            for name, table in tables.items()
        )
        raise InputError(
            f"The tables share no cutoff and date for {unique_id}: {spans}. "
            "Different models are compared on the same days: run them so, or score them apart."
        )
    kept = shared.unique("cutoff")
    for name, table in tables.items():
        cutoffs = table.index.get_level_values("cutoff")
        if dropped := cutoffs.nunique() - len(kept):
            notes.append(
                f"{name}: left out {dropped:,} of {cutoffs.nunique():,} cutoffs of {unique_id} "
                "that another table lacks."
            )
        if extra := cutoffs.isin(kept).sum() - len(shared):
            notes.append(f"{name}: left out {extra:,} rows at steps that another table lacks.")
    return shared.sort_values()


def _forecasts(tables: Tables, no_change: pd.Series, notes: list[str]) -> list[pd.Series]:
    """Give every model's columns under a name of its own, and no-change's bands once."""
    uses = Counter(model for table in tables.values() for model in models_of(table))
    columns: list[pd.Series] = []
    benchmark_bands: list[pd.Series] = []
    for name, table in tables.items():
        for model, bounds in models_of(table).items():
            if model == BENCHMARK and not _differs(table[model], no_change).any():
                benchmark_bands = benchmark_bands or [table[bound] for bound in bounds]
                continue
            label = f"{model} ({name})" if uses[model] > 1 or model == BENCHMARK else model
            if label != model:
                notes.append(f"{name}: {model} is shown as {label!r}, since its name is shared.")
            columns += [table[c].rename(label + c.removeprefix(model)) for c in [model, *bounds]]
            if blank := (table[model].isna() & no_change.notna()).sum():
                notes.append(f"{name}: {model} is empty in {blank:,} rows and scored on the rest.")
    return benchmark_bands + columns


def _differs(prices: pd.Series, reference: pd.Series) -> np.ndarray:
    gaps = np.abs(prices.to_numpy() - reference.reindex(prices.index).to_numpy())
    return gaps > AGREEMENT * reference.abs().median()
