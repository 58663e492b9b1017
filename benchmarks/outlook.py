"""Score the long view on real prices, and on random walks.

Usage: ``python -m benchmarks.outlook FOLDER [PART ...]``, with the parts rivals, years, eia,
crises, spread and walks. The folder holds data/ and peers/.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

import crudecast
from benchmarks.timing import print_table

PROBABILITIES = np.array([0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99])
LEVELS = [98, 95, 90, 80, 50]
ENDS = [*(f"-lo-{n}" for n in LEVELS), "", *(f"-hi-{n}" for n in LEVELS[::-1])]
MONTHS = [1, 3, 6, 12]
MARKETS = {"brent": "brent", "wti": "wti", "jet": "ulsd", "gasoline": "rbob", "diesel": "ulsd"}
FOUR = list(MARKETS)[:4]
WILD_YEARS = [2014, 2015, 2020, 2021, 2022]
# The other members of auto never earn a weight on these series, and take most of its time.
OPTIONS = {"progress": False, "paths": 2000, "months": 12, "settings": {"members": "linear"}}


def closes(folder: Path, name: str) -> pd.Series:
    return pd.read_csv(folder / f"data/{name}_spot.csv", index_col=0, parse_dates=True)["close"]


def outlook(folder: Path, name: str, with_curve: bool = True, **options) -> pd.DataFrame:
    if name == "spread":
        source = (closes(folder, "wti") - closes(folder, "brent")).dropna().round(2)
    else:
        source = folder / f"data/{name}_spot.csv"
        if with_curve:
            curve = folder / f"data/curves/{MARKETS[name]}.csv"
            options |= {"market": MARKETS[name], "curve": curve, "quote": "spot"}
    table = crudecast.outlook(source, level=LEVELS, **OPTIONS, **options).to_frame()
    months = (table[each].dt.to_period("M").array.asi8 for each in ("ds", "cutoff"))
    return table.assign(
        name=name,
        step=np.subtract(*months),
        pinball=pinball(table["y"], table[[f"auto{end}" for end in ENDS]]),
        ours=(table["y"] - table["auto"]) ** 2,
        naive=(table["y"] - table["no-change"]) ** 2,
        held=table["y"].between(table["auto-lo-80"], table["auto-hi-80"]),
        width=table["auto-hi-80"] - table["auto-lo-80"],
    )


@cache
def record(folder: Path, name: str) -> pd.DataFrame:
    """Score months 1, 3, 6 and 12 from each month's end, 2012-01 to 2023-06."""
    table = outlook(folder, name, start="2012-01-01", end="2023-06-30")
    return table[table["step"].isin(MONTHS)]


def pinball(y, quantiles) -> np.ndarray:
    errors = np.asarray(y)[..., None] - np.asarray(quantiles)
    return np.maximum(PROBABILITIES * errors, (PROBABILITIES - 1) * errors).mean(axis=-1)


def summary(table: pd.DataFrame) -> dict:
    cells = table.groupby(["name", "step"])[["ours", "naive"]].mean()
    squared = np.exp(np.log(cells["ours"] / cells["naive"]).mean())
    return {"Squared error": f"{squared:.3f}", "In the 80% band": f"{table['held'].mean():.1%}"}


def rivals(folder: Path) -> list[dict]:
    """The outlook loss ratio: pinball loss over the better textbook outlook's."""
    peers = pd.read_csv(folder / "peers/outlook.csv.gz", parse_dates=["cutoff"])
    peers["name"] = peers["unique_id"].str.removesuffix("_spot")
    for rival in ("ewma", "three-years"):
        peers[rival + " loss"] = pinball(peers["y"], np.sort(peers.filter(regex=f"^{rival}")))
    table = pd.concat(record(folder, name) for name in FOUR)
    table = table.merge(peers.filter(regex="^(name|cutoff|step)$|loss$"))
    early = table["cutoff"] < "2017"
    groups = {"All": table, "From before 2017": table[early], "From 2017 on": table[~early]}
    groups |= {f"Month {step}": part for step, part in table.groupby("step")}
    rows = []
    for label, part in groups.items():
        losses = part.groupby(["name", "step"])[["pinball", "ewma loss", "three-years loss"]].mean()
        ratio = np.exp(np.log(losses["pinball"] / losses.iloc[:, 1:].min(axis=1)).mean())
        rows.append({"Cases": label, "n": len(part), "Loss ratio": f"{ratio:.3f}"} | summary(part))
    return rows


def years(folder: Path) -> list[dict]:
    """By each series' thirds of volatility at the cutoff, and by how the year turned out."""
    tables = []
    for name in FOUR:
        table = record(folder, name)
        moves = np.log(closes(folder, name).clip(lower=1e-2)).diff().abs().ewm(halflife=21).mean()
        tables.append(table.assign(calm=moves[table["cutoff"]].rank().to_numpy()))
    table = pd.concat(tables, ignore_index=True)
    thirds = pd.qcut(table["calm"], 3, ["Calm at the cutoff", "Middling", "Wild at the cutoff"])
    wild = table["ds"].dt.year.isin(WILD_YEARS)
    kinds = wild.map({True: "Months of 2014-15 and 2020-22", False: "Months of other years"})
    return [
        {"Cases": label, "n": len(part)} | summary(part)
        for by in (thirds, kinds)
        for label, part in table.groupby(by, observed=True)
    ]


def eia(folder: Path) -> list[dict]:
    """Squared error over the EIA's at 4 to 12 months, from its issue dates."""
    rows = []
    for name in ("brent", "wti"):
        for with_curve in (True, False):
            theirs = f"{folder}/data/steo.csv#{name}"
            table = outlook(folder, name, with_curve, start="2008-01-01", compare=theirs)
            table = table[table["step"].between(4, 12)].dropna(subset=["y", "steo"])
            ratio = table["ours"].mean() / ((table["steo"] - table["y"]) ** 2).mean()
            rows.append({"Series": name, "Curve": with_curve, "n": len(table), "Ratio": ratio})
    return rows


def crises(folder: Path) -> list[dict]:
    """The average of the twelfth month after a crisis price."""
    rows = []
    for name, date in {"wti": "2020-04-20", "brent": "2022-03-08", "diesel": "2022-04-28"}.items():
        for with_curve in (False, True):
            last = outlook(folder, name, with_curve, as_of=date).iloc[-1]
            rows.append(
                {"Series": name, "From": date, "Curve": with_curve, "Close": last["no-change"]}
                | {"Low 80": last["auto-lo-80"], "Centre": last["auto"]}
                | {"High 80": last["auto-hi-80"]}
            )
    return rows


def spread(folder: Path) -> list[dict]:
    """WTI less Brent by the year of the cutoff, with the 80% band's width a year on."""
    table, rows = record(folder, "spread"), []
    for label, part in [("All", table), *table.groupby(table["cutoff"].dt.year)]:
        widths = part.loc[part["step"] == 12, "width"]
        row = {"From": label, "Median width": widths.median(), "Widest": widths.max()}
        rows.append(row | summary(part))
    return rows


def walks(folder: Path, seeds: int = 60, rows: int = 5000) -> list[dict]:
    """Expected losses over the true distribution's, on Gaussian random walks of twenty years.

    The outcome is the close 1, 3, 6 and 12 months on, averaged over its true law.
    """
    steps, found = 21 * np.array(MONTHS), []
    days = pd.bdate_range(end="2020-01-15", periods=rows)
    normals = norm.ppf((np.arange(200) + 0.5) / 200), norm.ppf(PROBABILITIES)
    for daily in (0.01, 0.02):
        totals = np.zeros((4, len(steps)))
        y, truth = (np.exp(daily * np.outer(np.sqrt(steps), each)) for each in normals)
        for seed in range(seeds):
            close = 70 * np.exp(daily * np.random.default_rng(seed).standard_normal(rows).cumsum())
            asked = {"model": "no-change", "paths": 2000, "jobs": 1, "progress": False}
            drawn = crudecast.paths(pd.Series(close, days), horizon=steps[-1], **asked)
            ours = np.quantile(drawn.prices[steps - 1], PROBABILITIES, axis=1).T / close[-1]
            centre = drawn.bands["centre"].to_numpy()[steps - 1, None] / close[-1]
            totals += [
                ((y - centre) ** 2).mean(axis=1),
                ((y - 1) ** 2).mean(axis=1),
                pinball(y, ours[:, None]).mean(axis=1),
                pinball(y, truth[:, None]).mean(axis=1),
            ]
        ratios = {"Squared error": totals[0] / totals[1], "Pinball": totals[2] / totals[3]}
        row = {name: ", ".join(f"{each:.3f}" for each in ratio) for name, ratio in ratios.items()}
        found.append({"Yearly volatility": f"{daily * 16:.0%}"} | row)
    return found


def main() -> None:
    parts = {part.__name__: part for part in (rivals, years, eia, crises, spread, walks)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        print_table(parts[name](Path(sys.argv[1])))
        print(flush=True)


if __name__ == "__main__":
    main()
