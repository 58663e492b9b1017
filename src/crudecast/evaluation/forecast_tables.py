"""One table of forecasts from any tool: its checks, its types and its models."""

import numpy as np
import pandas as pd

from crudecast.arrays import Bools
from crudecast.errors import InputError, flag
from crudecast.evaluation.tracks import KEYS, is_outlook, model_columns, months_ahead, steps

ROW = ["cutoff", "ds"]
Tables = dict[str, pd.DataFrame]


def checked(name: str, frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Give one table with typed columns and its steps, or say what is wrong with it."""
    table = frame.rename(columns=str).reset_index(drop=True)
    if missing := [column for column in [*KEYS, "y"] if column not in table]:
        raise InputError(
            f"{name} has no column {', '.join(missing)}. A table of forecasts needs unique_id, "
            "ds, cutoff, y and a column for each model: add or rename its columns."
        )
    if counters := list(table.filter(regex=r"^(index|Unnamed: \d+|)$")):
        notes.append(f"{name}: ignored the row numbers in column {counters[0]!r}.")
        table = table.drop(columns=counters)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{name} has two columns named {twice!r}. Rename or remove one.")
    if table.empty or not model_columns(table.columns):
        raise InputError(f"{name} holds no forecasts. It needs rows, and a column for each model.")

    def refuse(bad: pd.Series | Bools, column: str, rule: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            value = str(table[column].iloc[row])
            raise InputError(f"{name}, row {row + 1}, has {column} {value!r}. {rule}")

    refuse(table["unique_id"].isna(), "unique_id", "Every row must name its series: fill it in.")
    table["unique_id"] = table["unique_id"].astype(str)
    for column in ROW:
        dates = iso_dates(table[column].astype(str))
        refuse(dates.isna(), column, "Write every date as YYYY-MM-DD.")
        table[column] = dates
    given = table.drop(columns=KEYS)
    # As one block, since pandas is slow with many, and warns of a hundred.
    numbers = np.array([pd.to_numeric(each, "coerce").astype(float) for _, each in given.items()])
    for column, bad in zip(given, given.notna().to_numpy().T & ~np.isfinite(numbers), strict=True):
        refuse(bad, column, "Prices and forecasts are finite numbers or empty: mend or remove it.")
    table = pd.concat([table[KEYS], pd.DataFrame(numbers.T, columns=given.columns)], axis=1)
    first = 0 if is_outlook(table) else 1
    early = table["ds"] <= table["cutoff"] if first else months_ahead(table) < 0
    refuse(early, "ds", "It must follow the cutoff: check both columns.")
    refuse(table.duplicated(KEYS), "ds", "That repeats an earlier row's cutoff and date: keep one.")
    table["step"] = steps(table)
    refuse(
        ~(table["step"] >= first)
        | (table["step"] % 1 != 0)
        | table.duplicated(["unique_id", "cutoff", "step"]),
        "step",
        f"Steps count a cutoff's dates from {first}: mend or remove the column.",
    )
    if set(table["y"].dropna()) == {0, 1}:
        raise InputError(
            f"{name} has only 0 and 1 in y, so it holds directions, not prices. "
            f"Evaluate directions with `crudecast direction {flag('start')} DATE`."
        )
    for model, bands in model_columns(table.columns).items():
        if crossed := sum((table[lower] > table[upper]).sum() for lower, upper in bands.values()):
            notes.append(
                f"{name}: {crossed:,} of {model}'s bands are upside down; scored as given."
            )
    return table


def models_of(table: pd.DataFrame) -> dict[str, list[str]]:
    """List the models that forecast this series, each with its bounds' columns."""
    filled = set(table.columns[table.notna().to_numpy().any(axis=0)])
    return {
        model: [bound for band in bands.values() for bound in band]
        for model, bands in model_columns(table.columns).items()
        if model in filled
    }


def iso_dates(values: pd.Series | pd.Index) -> pd.DatetimeIndex:
    """Read ISO dates, in UTC where they carry a zone; anything else is NaT."""
    dates = pd.to_datetime(pd.Index(values), format="ISO8601", utc=True, errors="coerce")
    return dates.tz_localize(None).as_unit("us")
