"""Tables and charts of the moves after events."""

import pandas as pd

from crudecast.evaluation.events import ALL_DAYS
from crudecast.report.document import Block, Chart, Table, Trace

_DWARFING = 0.8


def bucket_table(title: str, rows: pd.DataFrame) -> Table:
    """Show ``kind, n, bucket, probability`` with a row for each kind."""
    labels = list(rows["bucket"].unique())
    wide = rows.groupby("kind", sort=False, as_index=False)["n"].first()
    wide[labels] = rows["probability"].to_numpy().reshape(len(wide), -1)
    return Table(title, wide, dict.fromkeys(labels, ".2%"))


def bucket_chart(title: str, rows: pd.DataFrame, unit: str = "") -> Chart:
    """Draw ``kind, bucket, probability`` as bars, with a colour for each kind.

    Where the first bucket holds nearly everything it would flatten the rest, and is left out.
    """
    first = rows["bucket"] == rows["bucket"].iloc[0]
    axis = f"Absolute move to the next close{unit}"
    if rows.loc[first, "probability"].min() > _DWARFING:
        rows, axis = rows[~first], f"{axis}; the rest is {rows['bucket'].iloc[0]}"
    traces = [
        Trace(kind, 100 * own.set_index("bucket")["probability"], "bars")
        for kind, own in rows.groupby("kind", sort=False)
    ]
    return Chart(title, axis, "Chance (%)", traces)


def past_tables(past: pd.DataFrame) -> list[Block]:
    """Show one series' ``past_events``: the effects, and the plain frequencies."""
    labels = list(past.columns[past.columns.get_loc("reading") + 1 :])
    effects = past[["kind", "n", "effect", "low", "high", "reading"]]
    return [
        Table(
            "Move as a multiple of an ordinary day's at like volatility (95% interval)",
            effects,
            dict.fromkeys(("effect", "low", "high"), ".2f"),
        ),
        Table(
            "Past frequencies, whatever the volatility",
            past[["kind", "n", *labels]],
            dict.fromkeys(labels, ".2%"),
        ),
    ]


def score_table(scores: pd.DataFrame) -> Table:
    """Show ``event_scores``."""
    frame = scores.rename(columns={"unique_id": "series", "pvalue": "p"})
    frame = frame if frame["series"].nunique() > 1 else frame.drop(columns="series")
    frame = frame[(frame["n"] > 0) | (frame["days"] == ALL_DAYS)]
    title = "Ranked probability scores, and their ratio to the past frequencies'"
    return Table(title, frame, {"rps": ".4f", "ratio": ".3f", "p": ".3f"})
