"""Sifting: subtracting the mean of a series' upper and lower envelopes (Huang et al. 1998).

An envelope is the natural cubic spline through the peaks, or the troughs, and both ends. Solving
for a spline is a recurrence, so vectors cannot run along one series. Eight series are sifted
together instead, one to a lane of the tables that ``knots`` lays out.

A spline's curve is its second derivative, and its twist is the third, taken leftwards. Only the
twist jumps at a knot, so three running sums carry the envelopes from each sample to the one before.
"""

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.signal.knots import (
    NEIGHBOUR,
    ROW,
    WORD,
    Knots,
    empty_knots,
    find_knots,
    mark_moves,
    unsigned,
)
from crudecast.signal.vectors import (
    LANES,
    Vector,
    aligned_empty,
    aligned_zeros,
    gather,
    gather_whole,
    inlined,
    lane_numbers,
    load,
    load_whole,
    load_words,
    scatter,
    shifted,
    spread,
    store,
    where_top,
)

# Added to a divisor, it changes no other and turns the padding's 0 / 0 into 0.
TINY = 1e-30
# The table of curves is in this unit, which spares the solver two multiplications.
CURVE_UNIT = 6 * ROW**2


@njit(cache=True, nogil=True, error_model="numpy")
def add_first_modes(
    base: Floats, noises: Floats, amplitude: float, trials: int, sifts: int, totals: Floats
) -> None:
    """Sift noisy copies of a series, and add up the modes that result.

    Args:
        base: The series, shape (n,).
        noises: Shape (pairs, n). The trials add each row in turn, then subtract each in turn.
        amplitude: The factor on the noises.
        trials: The number of copies, at most 2 * pairs.
        sifts: Sifts for each copy.
        totals: Shape (rows, n). Trial t's mode is added to row t % rows.
    """
    length, pairs = base.size, len(noises)
    knots = empty_knots(length)
    size = knots.values.size
    series, twists = aligned_zeros(size), aligned_empty(size)
    curves, ratios = aligned_empty(size), aligned_empty(size)
    origins, factors, fewest = np.empty(LANES, np.int32), np.empty(LANES), np.empty(LANES, np.int64)
    noise, last_word = noises.reshape(-1), (length - 1) // WORD * WORD

    for first in range(0, trials, LANES):
        for lane in range(LANES):
            trial = first + lane
            origins[lane], fewest[lane] = trial % pairs * length, length
            factors[lane] = amplitude if trial < pairs else -amplitude
        for i in range(length):
            store(series, i * ROW, base[i] + load(factors, 0) * gather(noise, i, origins, 0))
        for start in range(0, length, WORD):
            mark_moves(series, length, start, knots)
        for sift in range(1, sifts + 1):
            end = find_knots(series, length, knots)
            for lane in range(LANES):
                fewest[lane] = min(fewest[lane], knots.counts[lane])
            _eliminate(knots, end, curves, ratios)
            _substitute(knots, end, curves, ratios, twists)
            for start in range(last_word, -1, -WORD):
                _subtract_mean(knots, curves, twists, series, length, start)
                if sift < sifts:
                    mark_moves(series, length, start, knots)
        for start in range(0, length, WORD):
            for lane in range(min(LANES, trials - first)):
                if fewest[lane] >= 2:
                    running = totals[(first + lane) % len(totals)]
                    for i in range(unsigned(start), unsigned(min(start + WORD, length))):
                        running[i] += series[i * unsigned(ROW) + unsigned(lane)]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def take_modes(left: Floats, modes: Floats) -> None:
    """Subtract the modes from what is left, then scale each that varies to unit deviation."""
    rows, length = modes.shape
    for row in range(rows):
        total = squares = 0.0
        for i in range(length):
            value = modes[row, i]
            left[row, i] -= value
            total, squares = total + value, squares + value * value
        # A mode's mean is small, so nothing cancels.
        variance = squares / length - (total / length) ** 2
        scale = 1 / np.sqrt(variance) if variance > 0 else 0.0
        for i in range(length):
            modes[row, i] *= scale


@inlined
def _eliminate(knots: Knots, end: int, curves: Floats, ratios: Floats) -> None:
    """Reduce the splines' tridiagonal systems, from the left (the Thomas algorithm).

    With c the curve at a knot, and the widths and slopes of the chords before and after it,

        before * c[-1] + 2 * (before + after) * c + after * c[+1] = 6 * (slope[+1] - slope).

    Multiplied by both widths, this needs no division for the slopes, and gives c = 0 at a spline's
    end and in the padding. It is left as c = curve - ratio * c[+1].
    """
    positions, values = knots.positions, knots.values
    ratio = other_ratio = curve = other_curve = spread(0.0)
    for row in 0, ROW:
        store(curves, row, 0.0)
        store(ratios, row, 0.0)
    for row in range(NEIGHBOUR, end + NEIGHBOUR, ROW):
        behind, ahead = row - NEIGHBOUR, row + NEIGHBOUR
        position, value = load_whole(positions, row), load(values, row)
        before = position - load_whole(positions, behind)
        after = load_whole(positions, ahead) - position
        left, right = before * (before * after), after * (before * after)
        bend = (load(values, ahead) - value) * before - (value - load(values, behind)) * after
        per_pivot = 1.0 / (2.0 * (left + right) + TINY - left * ratio)
        ratio, other_ratio = other_ratio, right * per_pivot
        curve, other_curve = other_curve, (bend - left * curve) * per_pivot
        store(curves, row, other_curve)
        store(ratios, row, other_ratio)


@inlined
def _substitute(knots: Knots, end: int, curves: Floats, ratios: Floats, twists: Floats) -> None:
    """Finish the curves from the right. At each knot's position, leave both envelopes' twist."""
    curve = other_curve = other_twist = spread(0.0)
    for row in range(end + ROW, ROW, -ROW):
        behind = row - NEIGHBOUR
        new = load(curves, behind) - load(ratios, behind) * curve
        store(curves, behind, new)
        width = load_whole(knots.positions, row) - load_whole(knots.positions, behind)
        twist = (new - curve) / (width * (1 / ROW / CURVE_UNIT) + TINY)
        scatter(twists, 0, knots.positions, row, twist + other_twist)
        curve, other_curve, other_twist = other_curve, new, twist


@inlined
def _subtract_mean(
    knots: Knots, curves: Floats, twists: Floats, series: Floats, length: int, start: int
) -> None:
    """Subtract the envelopes' mean from the word that begins at sample `start`.

    The sums start afresh in each word, which holds their rounding to about 1e-12 of the fastest
    mode's size, and far less for slower ones. `level` is the envelopes' sum less a sixth of its
    curve: the second difference of that is exactly the curve.
    """
    word, last = start // WORD * ROW, min(start + WORD, length) - 1
    one = _derivatives(knots, curves, word, 0, last)
    other = _derivatives(knots, curves, word, ROW, last)
    curve, twist = one[2] + other[2], one[3] + other[3]
    level, step = one[0] + other[0] - (1 / 6) * curve, one[1] + other[1] + 0.5 * curve
    turns = shifted(load_words(knots.turns, word), start + WORD - 1 - last)
    for row in range(last * ROW, (start - 1) * ROW, -ROW):
        store(series, row, load(series, row) - 0.5 * level - (1 / 12) * curve)
        twist, turns = where_top(turns, load(twists, row), twist), shifted(turns, 1)
        level, curve = level + step, curve + twist
        step += curve


@inlined
def _derivatives(
    knots: Knots, curves: Floats, word: int, near: int, sample: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """An envelope's value, slope, curve and twist at a word's last sample, leftwards.

    Args:
        near: 0 for the envelope of the first knot after the word's turns, or ROW for the other.
    """
    at, far = knots.following, near - NEIGHBOUR
    position = gather_whole(knots.positions, near, at, word)
    width = (position - gather_whole(knots.positions, far, at, word)) * (1 / ROW)
    t, per_width = (position - lane_numbers()) * (1 / ROW) - sample, 1.0 / width
    value = gather(knots.values, near, at, word)
    chord = (gather(knots.values, far, at, word) - value) * per_width
    curve = CURVE_UNIT * gather(curves, near, at, word)
    far_curve = CURVE_UNIT * gather(curves, far, at, word)
    slope = chord - (1 / 6) * width * (2.0 * curve + far_curve)
    twist = (far_curve - curve) * per_width
    new_curve = curve + t * twist
    new_value = value + t * (slope + (1 / 6) * t * (2.0 * curve + new_curve))
    return new_value, slope + 0.5 * t * (curve + new_curve), new_curve, twist
