"""Replay jet fuel's bill with all of the next year swapped, and measure the largest outlook.

Usage: ``python -m benchmarks.hedges FOLDER``. It holds jet_spot.csv, eurusd.csv and curves/.
Jet fuel is replayed both with ULSD's curve as its own and with none.
"""

import resource
import sys
from pathlib import Path

import crudecast
from benchmarks.timing import print_table


def main(folder: Path) -> None:
    curves = {market: folder / "curves" / f"{market}.csv" for market in ("ulsd", "brent")}
    asked = {"market": "ulsd", "curve": curves, "model": "no-change", "jobs": 1, "progress": False}
    jet, euros = folder / "jet_spot.csv", {"currency": "EUR", "fx": folder / "eurusd.csv"}
    crudecast.outlook(jet, hedge=["0.5@ulsd", "0.5@brent"], months=24, **euros, **asked)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"20,000 paths of 24 months of four series: {peak:,.0f} MB at the peak\n", flush=True)
    for market, curve in curves.items():
        alone = asked | {"market": None, "unit": "USD/gallon", "curve": {market: curve}}
        for own, options in {"ulsd": asked, "none": alone}.items():
            result = crudecast.outlook(
                jet, hedge=f"1@{market}", start="2012-01-01", paths=2000, **options
            )
            record = result.tables["record"].assign(index=market, own_curve=own)
            print_table(record.to_dict("records"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
