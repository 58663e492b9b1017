"""Complete ensemble empirical mode decomposition with adaptive noise (Torres et al. 2011)."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.signal.inputs import real_setting, unit_series, whole_setting
from crudecast.signal.sifting import add_first_modes, take_modes

MAX_TRIALS = 10_000
MAX_SIFTS = 1_000
MAX_NOISE = 10
MAX_SEED = 2**64 - 1
# Trials times length. A few arrays of half this many floats are alive at once.
MAX_ENSEMBLE = 20_000_000
# The memory of noise modes holds at most 16 entries of 8 MiB.
REMEMBERED_ENTRIES = 16
REMEMBERED_FLOATS = 2**20


def ceemdan(
    x: ArrayLike, trials: int = 100, noise: float = 0.2, sifts: int = 10, seed: int = 0
) -> Floats:
    """Complete ensemble empirical mode decomposition with adaptive noise (Torres et al. 2011).

    It splits a series into oscillations, from the fastest to the slowest, and a residue.

    With E_k the k-th mode found by sifting, white noises w_i and r_0 = x:

        mode_1 = mean_i E_1(x + noise * std(x) * w_i)
        mode_k = mean_i E_1(r_{k-1} + noise * std(r_{k-1}) * E_{k-1}(w_i) / std(E_{k-1}(w_i)))
        r_k    = r_{k-1} - mode_k

    Every value of a component depends on the whole series, later values included. To forecast,
    decompose only a window that ends at the cutoff.

    Args:
        x: From 1 to 200,000 finite values, in time order.
        trials: Noisy copies averaged for each mode. Noises come in pairs of opposite sign.
            Trials times length may be at most 20 million.
        noise: The noise's standard deviation, as a share of that of what is left to split.
        sifts: Times that the envelopes' mean is subtracted to find one mode.
        seed: Seed of the noise.

    Returns:
        Shape (max(1, floor(log2 n)), n), in the units of `x`: the modes, fastest first, then
        the residue. The rows sum to `x`. Modes are zero once nothing is left that oscillates.

    Raises:
        InputError: If the series or a setting breaks these rules.

    Examples:
        >>> x = np.sin(np.arange(64) / 8) + np.sin(np.arange(64))
        >>> parts = ceemdan(x, trials=10)
        >>> parts.shape, np.allclose(parts.sum(axis=0), x)
        ((6, 64), True)
    """
    trials = whole_setting("trials", trials, 1, MAX_TRIALS)
    noise = real_setting("noise", noise, 0, MAX_NOISE)
    sifts = whole_setting("sifts", sifts, 1, MAX_SIFTS)
    seed = whole_setting("seed", seed, 0, MAX_SEED)
    residue, exponent = unit_series(x)
    length = residue.size
    if trials * length > MAX_ENSEMBLE:
        raise InputError(
            f"{trials:,} trials of {length:,} values are too many: their product must be at most "
            f"{MAX_ENSEMBLE:,}. Use at most {MAX_ENSEMBLE // length:,} trials, or a shorter window."
        )

    components = np.zeros((_mode_count(length) + 1, length))
    for index, noises in enumerate(_noises(length, (trials + 1) // 2, sifts, seed)):
        mode = components[index : index + 1]
        # Measured from the first value, a constant's deviation is exactly zero.
        amplitude = noise * (residue - residue[0]).std()
        add_first_modes(residue, noises, amplitude, trials, sifts, mode)
        mode /= trials
        residue -= mode[0]
    components[-1] = residue
    return np.ldexp(components, exponent, out=components)


def _mode_count(length: int) -> int:
    """Depend on the length alone, so that a row keeps its meaning from one window to the next."""
    return max(length.bit_length() - 2, 0)


def _noises(length: int, pairs: int, sifts: int, seed: int) -> Iterable[Floats]:
    """The noises for each mode in turn: remembered if small, else made as they are needed."""
    small = _mode_count(length) * pairs * length <= REMEMBERED_FLOATS
    return (_remembered_noises if small else _make_noises)(length, pairs, sifts, seed)


@lru_cache(maxsize=REMEMBERED_ENTRIES)
def _remembered_noises(length: int, pairs: int, sifts: int, seed: int) -> Iterable[Floats]:
    noises = np.empty((_mode_count(length), pairs, length))
    for index, noise in enumerate(_make_noises(length, pairs, sifts, seed)):
        noises[index] = noise
    return noises


def _make_noises(length: int, pairs: int, sifts: int, seed: int) -> Iterator[Floats]:
    """Yield white noise of shape (pairs, length), then its modes scaled to unit deviation.

    Sifting is odd, E(-w) = -E(w), so one noise of each pair is enough. Each array is valid only
    until the next is asked for, because fresh memory is slow to touch.
    """
    left, modes = np.empty((2, pairs, length))
    np.random.default_rng(seed).standard_normal(out=left)
    if _mode_count(length):
        yield left
    for _ in range(1, _mode_count(length)):
        modes.fill(0)
        add_first_modes(np.zeros(length), left, 1.0, pairs, sifts, modes)
        take_modes(left, modes)
        yield modes
