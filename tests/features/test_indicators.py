import numpy as np
import pytest
import talib
from hypothesis import given
from hypothesis import strategies as st

from crudecast.errors import InputError
from crudecast.features.indicators import NAMES, WARM_UP, indicator_inputs


def tidy(seed=0, level=80.0, rows=160):
    random = np.random.default_rng(seed)
    close = level + random.normal(size=rows).cumsum()
    up, down, volume = random.random((3, rows))
    return np.array([close, close + up, close - down, 1e5 * volume])


def messy(seed):
    """Bars that cross zero, stand still, contradict themselves and have holes."""
    random = np.random.default_rng(seed)
    bars = tidy(seed, level=1.0).round(1)
    bars[1:] += random.normal(0, 3, (3, 160)) * (random.random((3, 160)) < 0.1)
    start = random.choice([0, 40, 100])
    bars[:3, start : start + 35] = random.choice([0, 0.1, -7.3])
    bars[3, start + 10 : start + 40] = 0
    bars[1:][random.random((3, 160)) < 0.1] = np.nan
    return bars


def rolling(statistic, values, rows):
    starts = range(len(values) - rows + 1)
    return np.array([np.nan] * (rows - 1) + [statistic(values[t : t + rows]) for t in starts])


def smooth(values, rows, weight):
    first = np.isnan(values).sum() + rows - 1
    out = np.full(len(values), np.nan)
    out[first] = values[first - rows + 1 : first + 1].mean()
    for t in range(first + 1, len(values)):
        out[t] = out[t - 1] + weight * (values[t] - out[t - 1])
    return out


def ema(values, rows):
    return smooth(values, rows, 2 / (rows + 1))


def wilder(values):
    return smooth(values, 14, 1 / 14)


def lag(values, rows=1):
    return np.r_[[np.nan] * rows, values[:-rows]]


def adx(high, low):
    up, down = high - lag(high), lag(low) - low
    # Wilder's sums begin with 13 moves, as if the first bar had made none.
    plus = wilder(np.where((up > down) & (up > 0), up, 0))
    minus = wilder(np.where((down > up) & (down > 0), down, 0))
    plus[13] = np.nan
    return wilder(100 * abs(plus - minus) / (plus + minus))


def sar(high, low):
    way = -1 if low[0] - low[1] > max(high[1] - high[0], 0) else 1
    ahead, behind = {1: high, -1: -low}, {1: low, -1: -high}
    stop, extreme, pace, out = behind[way][0], ahead[way][1], 0.02, [np.nan]
    for t in range(1, len(high)):
        recent = slice(max(t - 1, 1), t + 1)
        if behind[way][t] <= stop:
            stop = -max(extreme, ahead[way][recent].max())
            way = -way
            extreme, pace = ahead[way][t], 0.02
        elif ahead[way][t] > extreme:
            extreme, pace = ahead[way][t], min(pace + 0.02, 0.2)
        out.append(way * stop)
        stop = min(stop + pace * (extreme - stop), behind[way][recent].min())
    return np.array(out)


def by_definition(close, high, low, volume):
    change, typical, middle = close - lag(close), (high + low + close) / 3, (high + low) / 2
    atr = wilder(np.maximum(high, lag(close)) - np.minimum(low, lag(close)))
    clv = (2 * close - high - low) / (high - low)
    flow = abs(typical) * volume * np.sign(typical - lag(typical))
    triple = ema(ema(ema(close, 20), 20), 20)
    top, bottom = rolling(max, high, 14), rolling(min, low, 14)
    return {
        "WMA": rolling(lambda w: np.average(w, weights=range(1, 11)), close, 10),
        "DEMA": 2 * ema(close, 10) - ema(ema(close, 10), 10),
        "ADX": adx(high, low),
        "MACD": ema(close, 12) - ema(close, 26),
        "CCI": rolling(lambda w: (w[-1] - w.mean()) / abs(w - w.mean()).mean(), typical, 20)
        / 0.015,
        "Mo": change,
        "RSI": 100 * wilder(np.maximum(change, 0)) / wilder(abs(change)),
        "ATR": atr,
        "CLV": clv,
        "CMF": rolling(sum, clv * volume, 20) / rolling(sum, volume, 20),
        "CMO": rolling(lambda w: 100 * w.sum() / abs(w).sum(), change, 14),
        "EMV": (middle - lag(middle)) * (high - low) * 10_000 / volume,
        "MFI": rolling(lambda w: 100 * w[w > 0].sum() / abs(w).sum(), flow, 14),
        "ROC": change / abs(lag(close)),
        "VHF": rolling(np.ptp, close, 28) / rolling(sum, abs(change), 28),
        "SAR": sar(high, low),
        "TRIX": triple - lag(triple),
        "WPR": (top - close) / (top - bottom),
        "SNR": abs(close - lag(close, 14)) / atr,
    }


def as_inputs(close, high, low, volume):
    raw = by_definition(close, high, low, volume)
    atr, true_range = raw["ATR"], np.maximum(high, lag(close)) - np.minimum(low, lag(close))
    ease = raw["EMV"] / 10_000 * rolling(np.mean, volume, 20) / atr**2
    inputs = raw | {name: (close - raw[name]) / atr for name in ("WMA", "DEMA", "SAR")}
    inputs |= {name: raw[name] / atr for name in ("Mo", "MACD", "TRIX")}
    inputs |= {name: raw[name] / 100 for name in ("ADX", "CCI", "RSI", "CMO", "MFI")}
    inputs["ROC"] = raw["ROC"].clip(-0.25, 0.25)
    inputs["ATR"] = atr / smooth(true_range, 50, 1 / 50)
    inputs["EMV"] = ease / (1 + abs(ease))
    return {name: values.clip(-10, 10) for name, values in inputs.items()}


@pytest.mark.parametrize("level", [80, 0, -80])
def test_each_follows_its_definition(level):
    bars = tidy(level=level)
    found, expected = indicator_inputs(*bars), as_inputs(*bars)
    assert tuple(found) == tuple(expected) == NAMES
    for name in NAMES:
        np.testing.assert_allclose(found[name], expected[name], 1e-8, 1e-9, err_msg=name)


def test_those_made_safe_here_equal_ta_lib_on_ordinary_bars():
    close, high, low, volume = bars = tidy()
    found = indicator_inputs(*bars)
    atr, triple = talib.ATR(high, low, close, 14), ema(ema(ema(close, 20), 20), 20)
    ease = talib.EMV(high, low, volume, 1) / 10_000 * talib.SMA(volume, 20) / atr**2
    for name, expected in {
        "MACD": talib.APO(close, 12, 26, matype=1) / atr,
        "TRIX": talib.TRIX(close, 20) / 100 * lag(triple) / atr,
        "MFI": talib.MFI(high, low, close, volume, 14) / 100,
        "EMV": ease / (1 + abs(ease)),
        "WPR": -talib.WILLR(high, low, close, 14) / 100,
    }.items():
        np.testing.assert_allclose(found[name], expected, atol=1e-9, err_msg=name)


def test_fewer_series_give_fewer_indicators():
    close, high, low, volume = tidy()
    from_closes = {"WMA", "DEMA", "MACD", "Mo", "RSI", "CMO", "ROC", "VHF", "TRIX"}
    assert (
        set(indicator_inputs(close)) == set(indicator_inputs(close, volume=volume)) == from_closes
    )
    assert set(NAMES) - set(indicator_inputs(close, high, low)) == {"CMF", "EMV", "MFI"}


def test_the_warm_up_is_no_longer_than_it_must_be():
    assert max(np.isnan(values).sum() for values in indicator_inputs(*tidy()).values()) == WARM_UP


@given(seed=st.integers(0, 999), rows=st.integers(1, 159), series=st.sampled_from([1, 3, 4]))
def test_later_rows_change_no_bit(seed, rows, series):
    bars = messy(seed)[:series]
    whole = indicator_inputs(*bars)
    for name, values in indicator_inputs(*bars[:, :rows]).items():
        np.testing.assert_array_equal(values, whole[name][:rows], err_msg=name)


@given(st.integers(0, 999))
def test_messy_bars_give_finite_values_within_their_ranges(seed):
    bars = messy(seed)
    found = {name: values[WARM_UP:] for name, values in indicator_inputs(*bars).items()}
    assert np.isfinite(list(found.values())).all()
    limits = dict.fromkeys(("ADX", "RSI", "MFI"), (0, 1)) | {"CMO": (-1, 1)}
    limits |= {"CLV": (-1, 1), "CMF": (-1, 1), "WPR": (0, 1), "VHF": (0, 1)}
    for name, (least, most) in limits.items():
        assert least - 1e-9 <= found[name].min() <= found[name].max() <= most + 1e-9, name
    assert np.abs(list(found.values())).max() <= 10


@pytest.mark.parametrize("price", [0.0, 73.37, -0.1])
@pytest.mark.parametrize("lively_rows", [0, 80])
def test_bars_that_stand_still_give_neutral_values(price, lively_rows):
    bars = tidy(rows=700)
    bars[:3, lively_rows:], bars[3, lively_rows:] = price, 0
    neutral = {"RSI": 0.5, "MFI": 0.5, "WPR": 0.5}
    found = {name: values[-1] for name, values in indicator_inputs(*bars).items()}
    # After lively rows the 50-row range has yet to die away, while the 14-row one has.
    neutral["ATR"] = 0 if lively_rows else 1
    assert found == pytest.approx(dict.fromkeys(NAMES, 0) | neutral, abs=1e-9)
    assert [found[name] for name in ("WMA", "SAR", "TRIX")] == [0, 0, 0]


def test_a_bar_spans_the_prices_that_are_known():
    broken, mended = tidy(), tidy()
    broken[1:3, 70] = broken[2:0:-1, 70].copy()
    broken[1, 80], mended[1, 80] = np.nan, mended[0, 80]
    broken[2, 90], mended[2, 90] = broken[1, 90], mended[0, 90]
    broken[3, 100:103], mended[3, 100:103] = [np.nan, -5, np.inf], 0
    np.testing.assert_equal(indicator_inputs(*broken), indicator_inputs(*mended))


@given(st.integers(0, 999), st.integers(-900, 900), st.integers(-900, 900))
def test_inputs_are_free_of_units(seed, price_power, volume_power):
    bars = messy(seed)
    scaled = np.ldexp(bars, [[price_power]] * 3 + [[volume_power]])
    np.testing.assert_equal(indicator_inputs(*scaled), indicator_inputs(*bars))


def test_inputs_count_moves_in_ranges_whatever_the_price_level():
    bars = tidy()
    close, raw, inputs = bars[0], by_definition(*bars), indicator_inputs(*bars)
    np.testing.assert_allclose(inputs["SAR"], (close - raw["SAR"]) / raw["ATR"])
    np.testing.assert_allclose(indicator_inputs(close)["Mo"], raw["Mo"] / wilder(abs(raw["Mo"])))
    crossing_zero = indicator_inputs(*tidy(level=0))
    for name in set(NAMES) - {"ROC", "MFI"}:
        np.testing.assert_allclose(crossing_zero[name], inputs[name], atol=1e-9, err_msg=name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[]], "at least one"),
        ([[1, np.nan]], "one finite close"),
        ([[1, 2], [1, 2], [1]], r"lows have shape \(1,\)"),
    ],
)
def test_refuses_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        indicator_inputs(*arguments)
