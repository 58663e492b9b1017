"""Today's curve, from Yahoo's single contracts."""

import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.options import Reading


def fetch_curve(market: str, months: int, options: Reading) -> pd.DataFrame:
    """Fetch ``months`` contracts from the front one on, laid out as ``read_curve`` does."""
    raise InputError(f"There is no live curve for {market}.")
