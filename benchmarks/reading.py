"""Time the reader against ``pandas.read_csv`` told the file's exact layout."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from crudecast.feeds.describe import describe
from crudecast.feeds.loading import load

TIDY = {"sep": ",", "decimal": ".", "date_format": "%Y-%m-%d %H:%M:%S"}
EUROPEAN = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}


def hourly_bars(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    close = 75 + np.cumsum(random.normal(0, 0.02, rows))
    prices = {"open": close - 0.1, "high": close + 0.5, "low": close - 0.5, "close": close}
    frame = pd.DataFrame(prices, pd.date_range(end="2024-01-01", periods=rows, freq="h"))
    return frame.round(2).assign(volume=random.integers(1, 10**6, rows)).rename_axis("date")


def seconds(task: Callable[[], object], repeats: int) -> float:
    """Give the least processor time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        task()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    print("| File of hourly bars | Rows | load, ms | read_csv, ms | Ratio | describe, ms |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bars.csv"
        for rows, repeats in ((10_000, 9), (1_000_000, 2)):
            for name, layout, footer in (
                ("Tidy", TIDY, ""),
                ("Day first, decimal commas, footer", EUROPEAN, "Source: an exporter\n"),
            ):
                text = hourly_bars(rows).to_csv(**layout)
                path.write_text(text)
                told = partial(pd.read_csv, path, index_col=0, parse_dates=True, **layout)
                theirs = seconds(told, repeats)
                path.write_text(text + footer)
                ours = seconds(partial(load, path), repeats)
                summary = seconds(partial(describe, load(path)[0]), repeats)
                print(
                    f"| {name} | {rows:,} | {1e3 * ours:,.1f} | {1e3 * theirs:,.1f} "
                    f"| {ours / theirs:.2f} | {1e3 * summary:,.1f} |"
                )


if __name__ == "__main__":
    main()
