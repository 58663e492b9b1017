import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def bars():
    """Ninety weekday bars in cents, with opens near the close before."""
    random = np.random.default_rng(7)
    close = 75 + np.cumsum(random.normal(0, 1, 90))
    opens = np.append(75, close[:-1]) + random.normal(0, 0.15, 90)
    prices = {
        "close": close,
        "open": opens,
        "high": np.maximum(opens, close) + random.uniform(0.05, 1, 90),
        "low": np.minimum(opens, close) - random.uniform(0.05, 1, 90),
    }
    frame = pd.DataFrame({"date": pd.bdate_range("2023-01-02", periods=90, unit="s"), **prices})
    return frame.round(dict.fromkeys(prices, 2)).assign(
        volume=random.integers(100, 900, 90) * 1000.0 + 10
    )


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a frame, and give the path."""

    def save(content, name="prices.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
