"""How time and memory grow from a job of the usual size to one ten times as large.

Usage: python -m benchmarks.growth [PART...]

The parts are book, hedges, markets, series, ledger and tables. Each job is run once to fill the
cache, and is then timed through the command and as a library call. The desks and paths use the
model linear, whose cache fills quickly.
"""

import json
import sys
from contextlib import closing
from pathlib import Path
from sqlite3 import connect
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.processes import timed
from benchmarks.timing import print_table
from crudecast.desk.ledger import Entry, add_entries

TODAY = "2024-06-28"
MONTHS = pd.period_range("2024-07", periods=12, freq="M").astype(str)
ROWS_OF_ENTRY = (
    "SELECT ds, step, name, value FROM figures WHERE entry = ?",
    "SELECT market, contract, size FROM holdings WHERE entry = ?",
)
CALL = """
import json, sys, time, crudecast
function, (sources, options) = getattr(crudecast, sys.argv[1]), json.loads(sys.argv[2])
started = time.perf_counter()
function(*sources, **options)
print(time.perf_counter() - started)
"""


def walk(seed, *shape):
    return lfilter([1], [1, -0.998], np.random.default_rng(seed).standard_t(4, shape), axis=0)


def write(path, table):
    pd.DataFrame(table).to_csv(path, index=False)
    return str(path)


def write_market(folder, name, ranks=0, rows=3000):
    """A price that follows the other markets' as oil prices do, or a curve of so many ranks."""
    level = 0.013 * walk(0, rows) + 0.005 * walk(list(name.encode()), rows)
    slope = 0.0002 * walk([1, *name.encode()], rows)
    names = [f"m{rank + 1}" for rank in range(ranks)] or ["close (USD/barrel)"]
    prices = {each: (70 * np.exp(level + n * slope)).round(2) for n, each in enumerate(names)}
    return write(folder / f"{name}.csv", {"date": pd.bdate_range(None, TODAY, rows)} | prices)


def write_desk(folder, count):
    lines = ["version = 1", 'model = "linear"', "position = 1000"]
    for name in (f"market{n}" for n in range(count)):
        lines += [f"[series.{name}]", f"source = '{write_market(folder, name)}'"]
    (folder / "desk.toml").write_text("\n".join(lines))
    return str(folder / "desk.toml")


def book(folder, lines):
    rng, curves = np.random.default_rng(lines), ("wti", "brent")
    contracts = rng.choice([*MONTHS[3:], *(f"m{n}" for n in range(1, 13))], lines)
    held = {"market": rng.choice(curves, lines), "contract": contracts}
    file = write(folder / "book.csv", held | {"lots": rng.integers(-99, 99, lines)})
    curve = {name: write_market(folder, name, ranks=30) for name in curves}
    return [("risk", [], {"book": file, "curve": curve})]


def hedges(folder, lines):
    rng = np.random.default_rng(lines)
    terms = {
        "month": np.resize(MONTHS, lines),
        "index": np.resize(["brent", "", "wti"], lines),
        "type": rng.choice(["swap", "call", "put"], lines),
        "volume": rng.integers(100, 900, lines),
        "strike": rng.uniform(60, 80, lines).round(2),
    }
    options = {
        "volumes": write(folder / "volumes.csv", {"month": MONTHS, "volume": 9000}),
        "hedges": write(folder / "hedges.csv", terms | {"premium": 2 * (terms["type"] != "swap")}),
        "curve": {name: write_market(folder, name, ranks=30) for name in ("wti", "brent")},
    }
    return [("outlook", [write_market(folder, "fuel")], options)]


def markets(folder, count):
    sources = {f"market{n}": write_market(folder, f"market{n}") for n in range(count)}
    return [("paths", [sources], {"model": "linear", "horizon": 126})]


def series(folder, count):
    return [("run", [write_desk(folder, count)], {"as_of": TODAY})]


def ledger(folder, years):
    """Five markets, whose first morning is copied to each earlier weekday."""
    desk, path = write_desk(folder, 5), folder / "ledger.sqlite"
    timed(["-m", "crudecast", "run", desk, "--as-of", TODAY], folder.parent / "cache")
    with closing(connect(path)) as db:
        todays = [
            Entry(*row, *(db.execute(ask, [number]).fetchall() for ask in ROWS_OF_ENTRY))
            for number, *row in db.execute("SELECT * FROM entries").fetchall()
        ]
    path.unlink()
    closes = {
        key: pd.read_csv(folder / f"{key}.csv").iloc[:, 1] for key in {e.series for e in todays}
    }
    ages = range(261 * years, 0, -1)
    add_entries(path, [_earlier(e, n, closes[e.series].iloc[-1 - n]) for n in ages for e in todays])
    return [(name, [desk], {"as_of": TODAY}) for name in ("run", "score")]


def _earlier(entry, days, price):
    cutoff = np.busday_offset(entry.cutoff, -days)

    def moved(step):
        if entry.kind == "outlook":
            return (cutoff.astype("M8[M]") + step + 1).astype("M8[D]") - 1
        return np.busday_offset(cutoff, step)

    dates = {step: str(moved(step)) for _, step, _, _ in entry.figures}
    figures = [
        (dates[n], n, name, each * price / entry.price) for _, n, name, each in entry.figures
    ]
    return entry._replace(cutoff=str(cutoff), price=price, figures=figures)


def tables(folder, rows):
    """Two tools' tables, each of three models with bands, at ten steps."""
    dates, files = pd.bdate_range(None, TODAY, rows // 10 + 10), []
    close, (cutoffs, steps) = 70 * np.exp(0.013 * walk(0, len(dates))), np.divmod(range(rows), 10)
    ahead = cutoffs + steps + 1
    for tool in (0, 1):
        table = {
            "unique_id": "oil",
            "ds": dates[ahead],
            "cutoff": dates[cutoffs],
            "y": close[ahead],
        }
        for model in range(3 * tool, 3 * tool + 3):
            centre = close[cutoffs] + np.random.default_rng(model).normal(0, 0.2, rows)
            for ending, widths in (("", 0), ("-lo-95", -2.5), ("-hi-95", 2.5)):
                table[f"model{model}{ending}"] = centre + widths * np.sqrt(steps + 1)
        files.append(write(folder / f"tool{tool}.csv", table))
    return [("score", files, {})]


SIZES = {
    book: (20, 200, 2000),
    hedges: (12, 120),
    markets: (3, 12),  # The most that can be drawn together.
    series: (2, 20),
    ledger: (1, 10),
    tables: (10_000, 100_000),
}


def typed(name, sources, options):
    words = ["-m", "crudecast", name, *sources]
    for option, value in options.items():
        values = map("=".join, value.items()) if isinstance(value, dict) else [value]
        words += [f"--{option.replace('_', '-')}={each}" for each in values]
    return words


def measured(cache, name, *arguments):
    call = ["-c", CALL, name, json.dumps(arguments)]
    timed(call, cache)
    library = timed(call, cache)
    figures = {"library, s": float(library.printed), "peak MB": library.megabytes}
    if name == "paths":  # It has no command.
        return figures
    command = timed(typed(name, *arguments), cache)
    figures["peak MB"] = max(command.megabytes, library.megabytes)
    return {"command, s": command.seconds} | figures


def main(scratch):
    rows, before = [], {}
    for part in [each for each in SIZES if each.__name__ in sys.argv] or SIZES:
        for size in SIZES[part]:
            (folder := scratch / f"{part.__name__}-{size}").mkdir()
            for name, *arguments in part(folder, size):
                job = f"{name}: {part.__name__}"
                now = {"size": size} | measured(scratch / "cache", name, *arguments)
                last, before[job] = before.get(job), now
                rows.append({"job": job})
                for key, value in now.items():
                    shown = f"{value:,.2f}" if key.endswith(", s") else f"{value:,.0f}"
                    rows[-1][key] = shown + (f" (x{value / last[key]:.1f})" if last else "")
    print_table(sorted(rows, key=lambda row: list(before).index(row["job"])))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
