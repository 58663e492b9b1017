"""CEEMDAN against a plain SciPy version that is fed the same noise."""

import tracemalloc

import numpy as np
import pytest
from arch.data import wti
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from crudecast.signal import ceemdan, empirical
from crudecast.signal.sifting import add_first_modes

PRICES = wti.load().dropna().to_numpy()[:, 0]


def envelope(x, turns, outermost):
    first, last = x[0], x[-1]
    if len(turns) > 1:
        first = outermost(first, np.polyval(np.polyfit(turns[:2], x[turns[:2]], 1), 0))
        last = outermost(last, np.polyfit(turns[-2:] - (len(x) - 1), x[turns[-2:]], 1)[1])
    spline = CubicSpline([0, *turns, len(x) - 1], [first, *x[turns], last], bc_type="natural")
    return spline(np.arange(len(x)))


def first_mode(x, sifts):
    for _ in range(sifts):
        moves = np.flatnonzero(np.diff(x))
        change = np.diff(np.sign(np.diff(x)[moves]))
        peaks, troughs = moves[1:][change < 0], moves[1:][change > 0]
        if not (len(peaks) and len(troughs)):
            return np.zeros_like(x)
        x = x - (envelope(x, peaks, max) + envelope(x, troughs, min)) / 2
    return x


def plain_ceemdan(x, trials, noise, sifts, seed):
    half = np.random.default_rng(seed).standard_normal(((trials + 1) // 2, len(x)))
    noises = unsifted = np.vstack([half, -half])[:trials]
    rows = []
    for _ in range(int(np.log2(len(x))) - 1):
        rows.append(np.mean([first_mode(x + noise * x.std() * w, sifts) for w in noises], axis=0))
        x = x - rows[-1]
        modes = np.array([first_mode(w, sifts) for w in unsifted])
        unsifted = unsifted - modes
        noises = [mode / (mode.std() or 1) for mode in modes]
    return np.array([*rows, x])


@pytest.mark.parametrize(
    ("length", "trials", "noise", "sifts"),
    [
        (4, 3, 0.2, 2),
        (9, 8, 1.0, 3),
        (64, 17, 0.2, 3),
        (65, 2, 0.05, 10),
        (66, 1, 0.2, 4),
        (301, 10, 0.2, 10),
        (1236, 3, 0.4, 5),
    ],
)
def test_ceemdan_matches_the_oracle(length, trials, noise, sifts):
    x = PRICES[-length:]
    expected = plain_ceemdan(x, trials, noise, sifts, seed=length)
    np.testing.assert_allclose(ceemdan(x, trials, noise, sifts, length), expected, atol=1e-9)


@pytest.mark.slow
def test_the_defaults_match_a_hundred_plain_trials():
    x = PRICES[-400:]
    np.testing.assert_allclose(ceemdan(x), plain_ceemdan(x, 100, 0.2, 10, 0), atol=1e-9)


@settings(max_examples=100)
@given(st.integers(4, 330), st.integers(1, 19), st.integers(0, 10**6))
def test_sifting_matches_the_oracle_on_flat_stretches(length, count, seed):
    # Neighbouring lanes range from a turn at most samples to flats longer than a 64-bit word.
    rng = np.random.default_rng(seed)
    moving = rng.random((count, length)) < rng.choice([0, 0.01, 0.05, 0.5, 1], (count, 1))
    series = np.cumsum(moving * rng.choice([-2.0, -1.0, 1.0, 2.0], moving.shape), axis=1)
    modes = np.zeros_like(series)
    add_first_modes(np.zeros(length), series, 1.0, count, 1, modes)
    np.testing.assert_allclose(modes, [first_mode(x, 1) for x in series], atol=1e-8)


@pytest.mark.parametrize("length", [4, 63, 64, 65, 66, 129])
def test_sifting_matches_the_oracle_with_a_turn_at_every_sample(length):
    series = (-1.0) ** np.arange(length) * np.random.default_rng(0).uniform(1, 2, (8, length))
    modes = np.zeros_like(series)
    add_first_modes(np.zeros(length), series, 1.0, 8, 2, modes)
    np.testing.assert_allclose(modes, [first_mode(x, 2) for x in series], atol=1e-12)


@pytest.mark.parametrize("smoothing", [1, 30, 1000])
def test_rounding_does_not_build_up_along_a_series(smoothing):
    noise = np.random.default_rng(smoothing).standard_normal((3, 20_000))
    series = gaussian_filter1d(noise, smoothing / 3)
    series /= series.std()
    modes = np.zeros_like(series)
    add_first_modes(np.zeros(20_000), series, 1.0, 3, 1, modes)
    np.testing.assert_allclose(modes, [first_mode(x, 1) for x in series], rtol=0, atol=1e-11)


def test_tones_land_in_separate_rows_fastest_first():
    time = np.arange(1024)
    tones = [np.sin(2 * np.pi * time / period) for period in (6.3, 90)]
    rows = ceemdan(sum(tones) + time / 200, noise=0.05)
    fits = np.array([[np.corrcoef(row, tone)[0, 1] for row in rows[:7]] for tone in tones])
    assert fits.max(axis=1).min() > 0.95
    assert fits[0].argmax() < fits[1].argmax()
    assert np.corrcoef(rows[-1], time)[0, 1] > 0.99


@pytest.mark.parametrize(("length", "rows"), [(1, 1), (3, 1), (4, 2), (511, 8), (512, 9)])
def test_the_length_alone_fixes_the_number_of_rows(length, rows):
    for x in PRICES[:length], np.zeros(length), np.arange(length):
        assert ceemdan(x, trials=2).shape == (rows, length)


def test_a_constant_is_all_residue():
    rows = ceemdan(np.full(300, 0.1))
    assert not rows[:-1].any()
    assert (rows[-1] == 0.1).all()


def test_the_seed_matters():
    assert not np.allclose(ceemdan(PRICES[:99], seed=1), ceemdan(PRICES[:99], seed=2))


def test_remembered_noise_equals_fresh_noise(monkeypatch):
    x = PRICES[:200]
    ceemdan(x[::-1])
    remembered = ceemdan(x)
    monkeypatch.setattr(empirical, "REMEMBERED_FLOATS", 0)
    np.testing.assert_array_equal(ceemdan(x), remembered)


def test_a_long_series_holds_one_mode_of_noise_at_a_time_and_keeps_none():
    x = np.random.default_rng(0).standard_normal(20_000).cumsum()
    ceemdan(x[:16])
    tracemalloc.start()
    ceemdan(x, sifts=1)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    one_mode_of_noise = 50 * x.nbytes
    assert peak < 6 * one_mode_of_noise
    assert kept < one_mode_of_noise / 10


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e100])
def test_sifting_matches_the_oracle_where_a_product_of_moves_leaves_the_floats(scale):
    series = np.random.default_rng(3).integers(-1, 2, (3, 200)).cumsum(axis=1) * 1.0
    series[0] += np.random.default_rng(4).normal(size=200)
    series[1, ::2] *= -1  # Zeros of both signs are equal.
    modes = np.zeros_like(series)
    add_first_modes(np.full(200, -0.0), series, scale, 3, 1, modes)
    np.testing.assert_allclose(modes / scale, [first_mode(x, 1) for x in series], atol=1e-10)
