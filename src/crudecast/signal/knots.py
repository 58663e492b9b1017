"""The knots of a series' envelopes, for eight series at once.

The rules:

- A turn is a peak or a trough. One that is flat counts once, at its last sample.
- At an end, an envelope takes the series' own value or, if that lies further out, the value of
  the line through its two nearest turns (Wu and Huang 2009).
- A series with fewer than two turns is all trend, and is set to zero.

Each series has one lane of two tables, `positions` and `values`, with a row for each knot:

    row        0  1  2  3  4  ...  turns + 1  later rows
    position   0  0  the turns, in order      n - 1

Peaks and troughs alternate, so even rows hold one envelope and odd rows the other, and a knot's
neighbours are two rows away.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crudecast.arrays import Floats, Ints
from crudecast.signal.vectors import (
    LANES,
    aligned_zeros,
    allocating,
    count_bits,
    inlined,
    less_bits,
    load,
    lowest_bit,
    sign_bits,
    spread,
)

# The tables are flat: row r starts at r * LANES, and lane l of it lies l further on.
ROW = LANES
NEIGHBOUR = 2 * ROW
FIRST_TURN = 2 * ROW
WORD = 64
UNROLLED = 4
EVERY_LANE = 2**LANES - 1
# An unsigned index spares the test for a negative one.
unsigned = np.uint64


class Knots(NamedTuple):
    """The two tables and, for each lane, the state of the search for its turns.

    Attributes:
        ends: The index of the first row after its turns.
        directions: The sign of its last move that was not flat.
        turns: A bit for each of the 64 samples in hand, set at a turn.
    """

    positions: NDArray[np.int32]
    values: Floats
    ends: Ints
    directions: Ints
    turns: NDArray[np.uint64]


@allocating
def empty_knots(length: int) -> Knots:
    """Tables with room for a turn at every sample, and for the surplus rows written after them."""
    size = (length + 2 * WORD) * ROW
    ends, directions = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    turns = np.empty(LANES, np.uint64)
    return Knots(np.zeros(size, np.int32), aligned_zeros(size), ends, directions, turns)


@inlined
def find_knots(series: Floats, length: int, lanes: int, guess: int, knots: Knots) -> int:
    """Fill the tables, and return the index of the first row after every lane's turns.

    Args:
        series: Eight series at equal strides, of which the first `lanes` are used.
        guess: What it returned for similar series. It affects only the speed.
    """
    mean = guess / ROW * WORD / length
    usual = min(int(mean + 0.5 * np.sqrt(mean) + 0.7), WORD)  # Few words hold more turns.
    stride = series.size // LANES
    for lane in range(lanes):
        knots.ends[lane], knots.directions[lane] = FIRST_TURN, 0
    # The lanes advance together, so that the rows being written stay in the nearest cache.
    for start in range(0, length - 1, WORD):
        for lane in range(lanes):
            moves = length - 1 - start
            knots.turns[lane] = _turns(series, lane * stride + start, moves, knots.directions, lane)
        for lane in range(lanes):
            _add_turns(series, lane * stride, start, lane, usual, knots)
    end = FIRST_TURN
    for lane in range(lanes):
        end = max(end, knots.ends[lane])
    for lane in range(lanes):
        _add_ends(series, lane * stride, length, lane, end, knots)
    return end


@inlined
def _turns(series: Floats, start: int, moves: int, directions: Ints, lane: int) -> np.uint64:
    """Mark the turns among 64 samples, a bit for each, of which the first `moves` count."""
    zero, one = unsigned(0), unsigned(1)
    # Bit i tells of the move from sample start + i to the next.
    falls, product = zero, spread(1.0)
    for shift in range(0, WORD, LANES):
        move = load(series, start + shift + 1) - load(series, start + shift)
        falls |= sign_bits(move) << unsigned(shift)
        product = product * move
    rises = ~falls
    if less_bits(0.0, product * product) != EVERY_LANE:  # A move is flat, or just tiny.
        rises = falls = zero
        for shift in range(0, min(moves, WORD), LANES):
            here, after = load(series, start + shift), load(series, start + shift + 1)
            rises |= less_bits(here, after) << unsigned(shift)
            falls |= less_bits(after, here) << unsigned(shift)
    inside = ~zero >> unsigned(max(WORD - moves, 0))
    rises, falls = rises & inside, falls & inside

    # Adding the flat moves carries each direction across them, to the next real move.
    flats, direction = ~(rises | falls), directions[unsigned(lane)]
    peaks = ((rises << one | unsigned(direction > 0)) + flats) & falls
    troughs = ((falls << one | unsigned(direction < 0)) + flats) & rises
    if rises != falls:
        directions[unsigned(lane)] = 1 if rises > falls else -1
    return peaks | troughs


@inlined
def _add_turns(
    series: Floats, origin: int, start: int, lane: int, usual: int, knots: Knots
) -> None:
    """Write one lane's marked turns, in at least the `usual` number of rows.

    A loop of steady length is predicted, and its surplus rows are overwritten later.
    """
    turns, at = knots.turns[lane], knots.ends[lane] + lane
    knots.ends[lane] += count_bits(turns) * ROW
    stop = at + max(count_bits(turns), usual) * ROW
    while at < stop:
        for _ in range(UNROLLED):
            position = start + lowest_bit(turns)
            knots.positions[unsigned(at)] = position
            knots.values[unsigned(at)] = series[unsigned(origin + position)]
            turns &= turns - unsigned(1)
            at += ROW


@inlined
def _add_ends(series: Floats, start: int, length: int, lane: int, end: int, knots: Knots) -> None:
    """Give one lane its end knots, and repeat the last two until it is as long as the rest."""
    positions, values = knots.positions, knots.values
    first_turn, own_end = FIRST_TURN + lane, knots.ends[lane] + lane
    if own_end < first_turn + 2 * ROW:
        for i in range(start, start + length):
            series[unsigned(i)] = 0.0
        own_end = first_turn
    for near, far in (lane, own_end), (lane + ROW, own_end + ROW):
        positions[unsigned(near)], values[unsigned(near)] = 0, series[unsigned(start)]
        positions[unsigned(far)] = length - 1
        values[unsigned(far)] = series[unsigned(start + length - 1)]
    for first in first_turn, first_turn + ROW:
        if first + NEIGHBOUR < own_end:
            outward = 1.0 if values[unsigned(first)] > values[unsigned(first + ROW)] else -1.0
            _extend(knots, first - NEIGHBOUR, NEIGHBOUR, outward)
            _extend(knots, own_end + (own_end - first) % NEIGHBOUR, -NEIGHBOUR, outward)
    for at in range(own_end + NEIGHBOUR, end + 3 * NEIGHBOUR, ROW):
        positions[unsigned(at)], values[unsigned(at)] = length - 1, values[unsigned(at - NEIGHBOUR)]


@inlined
def _extend(knots: Knots, at: int, inward: int, outward: float) -> None:
    """Move an end knot outward to the line through its envelope's two nearest turns."""
    positions, values = knots.positions, knots.values
    edge, near, far = unsigned(at), unsigned(at + inward), unsigned(at + 2 * inward)
    slope = (values[far] - values[near]) / (positions[far] - positions[near])
    line = values[near] + slope * (positions[edge] - positions[near])
    values[edge] = outward * max(outward * values[edge], outward * line)
