"""Variational mode decomposition (Dragomiretskiy and Zosso 2014).

The method mirrors the series at its ends. The spectrum of a mirrored series is its cosine
transform times a phase, which the method's real filters never touch, so all arithmetic is real.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from crudecast.arrays import Floats
from crudecast.signal.inputs import real_setting, unit_series, whole_setting
from crudecast.signal.vectors import LANES, aligned_zeros, lane_numbers, load, spread, store, total

MAX_MODES = 64
MIN_ALPHA = 0.001
MAX_ALPHA = 10**12
MAX_SWEEPS = 500
TOLERANCE = 1e-7
ROUNDING = 1e-15
BLOCK = 2 * LANES


def vmd(x: ArrayLike, modes: int = 9, alpha: float = 255.0) -> Floats:
    """Variational mode decomposition (Dragomiretskiy and Zosso 2014).

    It splits a series into narrow bands of frequency, and the residual that they leave.

    With X the spectrum and f in cycles per sample, each sweep updates every mode in turn,
    starting from centres spread evenly over [0, 0.5):

        u_k(f) = (X(f) - sum_{l != k} u_l(f)) / (1 + alpha * (f - centre_k)^2)
        centre_k = sum f * u_k(f)^2 / sum u_k(f)^2

    It stops after 500 sweeps, or once a sweep changes the modes by a sum of squares of at most
    1e-7 times the series' mean squared move. For moves of about 1, that is the usual absolute rule.

    Every value of a component depends on the whole series, later values included. To forecast,
    decompose only a window that ends at the cutoff.

    Args:
        x: From 1 to 200,000 finite values, in time order.
        modes: The number of bands, from 1 to 64.
        alpha: The penalty on bandwidth, from 0.001 to 1e12. Larger values give narrower bands.

    Returns:
        Shape (modes + 1, n), in the units of `x`: the modes by centre frequency, slowest first,
        then the residual. The rows sum to `x`.

    Raises:
        InputError: If the series or a setting breaks these rules.

    Examples:
        >>> x = np.sin(np.arange(64) / 8) + np.sin(np.arange(64))
        >>> parts = vmd(x, modes=2)
        >>> parts.shape, np.allclose(parts.sum(axis=0), x)
        ((3, 64), True)
    """
    # Imported here so that only those who decompose pay for it.
    from scipy.fft import dct, idct

    modes = whole_setting("modes", modes, 1, MAX_MODES)
    alpha = real_setting("alpha", alpha, MIN_ALPHA, MAX_ALPHA)
    unit, exponent = unit_series(x)

    # By Parseval's theorem, a spectrum's squares sum to about 2n times those in time.
    threshold = 2 * TOLERANCE * np.square(np.diff(unit)).sum()
    # A constant has no moves, and would otherwise chase its own rounding for every sweep.
    threshold = max(threshold, (2 * unit.size * ROUNDING) ** 2)
    spectra, centres = _sweep(dct(unit), modes, alpha, threshold)
    ordered = spectra.reshape(modes, -1)[np.argsort(centres, kind="stable"), : unit.size]
    bands = idct(ordered, overwrite_x=True)
    return np.ldexp(np.vstack((bands, unit - bands.sum(axis=0))), exponent)


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(spectrum: Floats, modes: int, alpha: float, threshold: float) -> tuple[Floats, Floats]:
    """Return the modes' spectra, end to end and padded with zeros, and their centres in bins."""
    length = spectrum.size
    width = (length + BLOCK - 1) // BLOCK * BLOCK
    spectra, unexplained = aligned_zeros(modes * width), aligned_zeros(width)
    for i in range(length):
        unexplained[i] = spectrum[i]
    centres = np.empty(modes)
    for mode in range(modes):
        centres[mode] = length * mode / modes
    # A bin is 1 / 2n cycles per sample wide. In bins, the filter is reach / (reach + distance^2).
    reach = 4.0 * length * length / alpha

    for _ in range(MAX_SWEEPS):
        change = 0.0
        for mode in range(modes):
            # Nearly always, the first mode's change alone rules out stopping.
            may_stop = change <= threshold
            power = moment = moved = spread(0.0)
            distance = lane_numbers() - centres[mode]
            for low in range(0, width, BLOCK):
                # Division is the slowest step, so two vectors share one: 1 / a = b / (a * b).
                further = distance + LANES
                a, b = reach + distance * distance, reach + further * further
                shared = reach / (a * b)
                for at, offset, partner in (low, distance, b), (low + LANES, further, a):
                    old = load(spectra, mode * width + at)
                    free = load(unexplained, at) + old
                    new = free * (partner * shared)
                    store(spectra, mode * width + at, new)
                    store(unexplained, at, free - new)
                    power += new * new
                    moment += offset * (new * new)
                    if may_stop:
                        moved += (new - old) * (new - old)
                distance += BLOCK
            change += total(moved)
            if total(power) > 0:
                centres[mode] += total(moment) / total(power)
        if change <= threshold:
            break
    return spectra, centres
