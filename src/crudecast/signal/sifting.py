"""Sifting: subtracting the mean of a series' upper and lower envelopes (Huang et al. 1998).

An envelope is the natural cubic spline through the peaks, or the troughs, and both ends. Solving
for a spline is a recurrence, so vectors cannot run along one series. Eight series are sifted
together instead, one to a lane of the tables that ``knots`` lays out. Between one row and the
next, the envelopes' mean is a single cubic.
"""

from numba import njit

from crudecast.arrays import Floats
from crudecast.signal.knots import NEIGHBOUR, ROW, WORD, Knots, empty_knots, find_knots, unsigned
from crudecast.signal.vectors import (
    LANES,
    aligned_empty,
    allocating,
    inlined,
    lane_numbers,
    load,
    load_whole,
    spread,
    store,
    store_half,
    where_less,
)

# For each row, `system` holds these four vectors, and `cubics` the four terms of a cubic.
CURVE, RATIO, CHORD, PER_WIDTH = range(0, 4 * LANES, LANES)
# The rows whose cubics are worked out before any is subtracted. They fit in the nearest cache.
BLOCK = 32 * ROW
# Writing more samples than this in vain costs more than a mispredicted branch.
MOST_SURPLUS = 48
# The floats in a page of memory.
PAGE = 512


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
    series, sifted = _buffers(length)
    stride, knots = series.size // LANES, empty_knots(length)
    system, cubics = aligned_empty(4 * knots.values.size), aligned_empty(4 * BLOCK)

    end = 0
    for first in range(0, trials, LANES):
        lanes = min(LANES, trials - first)
        for lane in range(lanes):
            trial, copy = first + lane, series[lane * stride :]
            factor, noise = amplitude if trial < pairs else -amplitude, noises[trial % pairs]
            for i in range(length):
                copy[i] = base[i] + factor * noise[i]
        for _ in range(sifts):
            end = find_knots(series, length, lanes, end, knots)
            _eliminate(knots, end, system)
            _subtract_mean(knots, end, system, cubics, series, length, lanes, sifted)
            series, sifted = sifted, series
        for lane in range(lanes):
            mode, running = series[lane * stride :], totals[(first + lane) % len(totals)]
            for i in range(length):
                running[i] += mode[i]


@allocating
def _buffers(length: int) -> tuple[Floats, Floats]:
    """Room for eight series, twice. Whole words are read, and vectors written, past their ends."""
    stride = (length // WORD + 2) * WORD + LANES
    # Processors confuse addresses that are whole pages apart, and would make reads wait for writes.
    apart = (LANES * stride // PAGE + 1) * PAGE + PAGE // 2
    both = aligned_empty(apart + LANES * stride)
    for i in range(both.size):
        both[i] = i  # Not zeros, because flat stretches are slower to search.
    return both[: LANES * stride], both[apart:]


@inlined
def _eliminate(knots: Knots, end: int, system: Floats) -> None:
    """Reduce the splines' tridiagonal systems, from the right (the Thomas algorithm).

    With c a sixth of the second derivative at a knot, and the widths and slopes of the chords to
    the knots before and after it,

        before * c[-1] + 2 * (before + after) * c + after * c[+1] = chord[+1] - chord.

    This leaves c = curve - ratio * c[-1]. The splines are of half the values, so that their sum is
    the envelopes' mean.
    """
    positions, values = knots.positions, knots.values
    # These rows lie outside the recurrence, but are read by it.
    for row in 0, ROW, end + 2 * NEIGHBOUR, end + 2 * NEIGHBOUR + ROW:
        store(system, 4 * row + CURVE, 0.0)
        store(system, 4 * row + CHORD, 0.0)
    ratio = other_ratio = spread(0.0)
    for row in range(end + NEIGHBOUR + ROW, ROW, -ROW):
        here, ahead = 4 * row, 4 * (row + NEIGHBOUR)
        position = load_whole(positions, row)
        after = load_whole(positions, row + NEIGHBOUR) - position
        before = position - load_whole(positions, row - NEIGHBOUR)
        before = where_less(before, 1.0, 1.0, before)
        pivot = 2.0 * (before + after) - after * ratio
        per_width = 1.0 / before
        # A natural spline has c = 0 at its end, and so has the padding.
        per_pivot = where_less(0.0, after, 1.0, 0.0) / pivot
        chord = 0.5 * (load(values, row) - load(values, row - NEIGHBOUR)) * per_width
        bend = load(system, ahead + CHORD) - chord - after * load(system, ahead + CURVE)
        ratio, other_ratio = other_ratio, before * per_pivot
        store(system, here + CURVE, bend * per_pivot)
        store(system, here + RATIO, other_ratio)
        store(system, here + CHORD, chord)
        store(system, here + PER_WIDTH, per_width)


@inlined
def _subtract_mean(
    knots: Knots,
    end: int,
    system: Floats,
    cubics: Floats,
    series: Floats,
    length: int,
    lanes: int,
    sifted: Floats,
) -> None:
    """Finish the splines from the left, and write the series less their mean into `sifted`."""
    positions, values = knots.positions, knots.values
    # Few stretches between two rows are longer than this.
    usual = min(int(1.7 * length * ROW / end), MOST_SURPLUS)
    other_slope = other_twist = spread(0.0)
    for first in range(0, end + ROW, BLOCK):
        last = min(first + BLOCK, end + ROW)
        for row in range(first, last, ROW):
            # This row's spline, to its next knot: value / 2 + slope t + 3 curve t^2 + twist t^3.
            ahead, prior = 4 * (row + NEIGHBOUR), max(row - ROW, 0)
            start, curve = load_whole(positions, row), load(system, 4 * row + CURVE)
            next_curve = load(system, ahead + CURVE) - load(system, ahead + RATIO) * curve
            store(system, ahead + CURVE, next_curve)
            width = load_whole(positions, row + NEIGHBOUR) - start
            slope = load(system, ahead + CHORD) - width * (2.0 * curve + next_curve)
            twist = (next_curve - curve) * load(system, ahead + PER_WIDTH)

            # Add the other spline's cubic, moved to the same origin by Horner's scheme.
            gap, other_curve = start - load_whole(positions, prior), load(system, 4 * prior + CURVE)
            moved = gap * other_twist
            c1 = 3.0 * other_curve + moved
            b1 = other_slope + gap * c1
            c2 = c1 + moved
            at = 4 * (row - first)
            store(cubics, at, 0.5 * (load(values, row) + load(values, prior)) + gap * b1)
            store(cubics, at + LANES, slope + (b1 + gap * c2))
            store(cubics, at + 2 * LANES, 3.0 * curve + (c2 + moved))
            store(cubics, at + 3 * LANES, twist + other_twist)
            other_slope, other_twist = slope, twist
        for lane in range(lanes):
            # The fastest modes turn every sample or two, and there half a vector is enough.
            if usual <= LANES // 2:
                _subtract_cubics(knots, first, last, lane, cubics, series, sifted, 0, True)
            else:
                _subtract_cubics(knots, first, last, lane, cubics, series, sifted, usual, False)


@inlined
def _subtract_cubics(
    knots: Knots,
    first: int,
    last: int,
    lane: int,
    cubics: Floats,
    series: Floats,
    sifted: Floats,
    usual: int,
    by_halves: bool,
) -> None:
    """Write one series, less its cubics, from the knot of row `first` to that of `last`.

    Each stretch is written as whole vectors, and at least at the `usual` length. What spills past
    its end is overwritten by the next, which costs less than stopping at the right sample.
    """
    origin = lane * (series.size // LANES)
    step = LANES // 2 if by_halves else LANES
    knot, term = first + lane, lane
    stop = origin + knots.positions[unsigned(knot)]
    while knot < last:
        knot += ROW
        at, stop = stop, origin + knots.positions[unsigned(knot)]
        a, b = spread(cubics[unsigned(term)]), spread(cubics[unsigned(term + LANES)])
        c, d = (
            spread(cubics[unsigned(term + 2 * LANES)]),
            spread(cubics[unsigned(term + 3 * LANES)]),
        )
        term += 4 * ROW
        t, limit = lane_numbers(), stop if by_halves else max(stop, at + usual)
        while True:
            left = load(series, at) - a - t * (b + t * (c + t * d))
            if by_halves:
                store_half(sifted, at, left)
            else:
                store(sifted, at, left)
            at, t = at + step, t + step
            if at >= limit:
                break
