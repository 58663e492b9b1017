"""The knots of a series' envelopes, for eight series at once.

The rules:

- A turn is a peak or a trough. One that is flat counts once, at its last sample.
- At an end, an envelope takes the series' own value or, if that lies further out, the value of
  the line through its two nearest turns (Wu and Huang 2009).
- A series with fewer than two turns is all trend, and its mode is zero.

Each series has one lane of a table with a row for each sample, and a knot's position is its index
in that table. Two more tables, `positions` and `values`, have a row for each knot:

    row      0  1  2  3  4  ...  turns + 1  later rows
    sample   0  0  the turns, in order      n - 1

Peaks and troughs alternate, so even rows hold one envelope and odd rows the other, and a knot's
neighbours are two rows away.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crudecast.arrays import Floats, Ints
from crudecast.signal.vectors import (
    LANES,
    aligned_empty,
    allocating,
    copy_plus,
    count_bits,
    gather,
    inlined,
    load,
    push_less,
    store,
    store_words,
    zero_words,
)

# The tables are flat: row r starts at r * LANES, and lane l of it lies l further on.
ROW = LANES
NEIGHBOUR = 2 * ROW
FIRST_TURN = 2 * ROW
WORD, BYTE = 64, 8
# An unsigned index spares the test for a negative one.
unsigned = np.uint64
# For each byte, the rows at which its bits are set, then the others.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_ROWS = (ROW * np.argsort(1 - _BITS, kind="stable")).astype(np.int32).ravel()


class Knots(NamedTuple):
    """The two tables of knots, and what leads to them.

    Attributes:
        rises: A row for each word of 64 samples, with a bit set where the next sample is higher.
        falls: Likewise, where it is lower.
        turns: Likewise, at a turn.
        following: For each word, the index of the first knot after its turns.
        lists: The turns' positions, one series after another.
        counts: How many turns each series has.
        directions: While a series is searched, the sign of its last move that was not flat.
    """

    positions: NDArray[np.int32]
    values: Floats
    rises: NDArray[np.uint64]
    falls: NDArray[np.uint64]
    turns: NDArray[np.uint64]
    following: NDArray[np.int32]
    lists: NDArray[np.int32]
    counts: Ints
    directions: Ints


@allocating
def empty_knots(length: int) -> Knots:
    """Tables with room for a turn at every sample, and for the surplus written after them."""
    size, words = (length + WORD + BYTE) * ROW, (length // WORD + 1) * ROW
    return Knots(
        positions=np.empty(size, np.int32),
        values=aligned_empty(size),
        rises=np.empty(words, np.uint64),
        falls=np.empty(words, np.uint64),
        turns=np.empty(words, np.uint64),
        following=np.empty(words, np.int32),
        lists=np.zeros(size, np.int32),
        counts=np.empty(LANES, np.int64),
        directions=np.empty(LANES, np.int64),
    )


@inlined
def mark_moves(series: Floats, length: int, start: int, knots: Knots) -> None:
    """Mark the rises and falls in the word that begins at sample `start`."""
    stop = min(start + WORD, length - 1) * ROW
    rises, falls, after = zero_words(), zero_words(), load(series, stop)
    for row in range(stop - ROW, (start - 1) * ROW, -ROW):
        here = load(series, row)
        rises, falls, after = push_less(rises, here, after), push_less(falls, after, here), here
    store_words(knots.rises, start // WORD * ROW, rises)
    store_words(knots.falls, start // WORD * ROW, falls)


@inlined
def find_knots(series: Floats, length: int, knots: Knots) -> int:
    """Fill the tables from the marked moves. Return the index of the row after all the turns."""
    for lane in range(LANES):
        knots.directions[lane] = 0
    for start in range(0, length, WORD):
        for lane in range(LANES):
            _mark_turns(start // WORD * ROW + lane, lane, knots)
    most, stride = 0, knots.lists.size // LANES
    for lane in range(LANES):
        knots.counts[lane] = _list_turns(length, lane, lane * stride, knots)
        most = max(most, knots.counts[lane])
    for turn in range(most):
        row = FIRST_TURN + turn * ROW
        # Past its own turns a list holds stale positions, which are safe to read.
        for lane in range(LANES):
            knots.positions[unsigned(row + lane)] = knots.lists[unsigned(lane * stride + turn)]
        store(knots.values, row, gather(series, 0, knots.positions, row))
    end = FIRST_TURN + most * ROW
    for lane in range(LANES):
        _add_ends(series, length, lane, end, knots)
    return end


@inlined
def _mark_turns(word: int, lane: int, knots: Knots) -> None:
    """Mark a word's turns. The lane's earlier words must have been marked."""
    one = unsigned(1)
    rises, falls = knots.rises[unsigned(word)], knots.falls[unsigned(word)]
    # Adding the flat moves carries each direction across them, to the next real move.
    flats, direction = ~(rises | falls), knots.directions[lane]
    peaks = ((rises << one | unsigned(direction > 0)) + flats) & falls
    troughs = ((falls << one | unsigned(direction < 0)) + flats) & rises
    knots.turns[unsigned(word)] = peaks | troughs
    if rises != falls:
        knots.directions[lane] = 1 if rises > falls else -1


@inlined
def _list_turns(length: int, lane: int, origin: int, knots: Knots) -> int:
    """List the positions of one lane's marked turns, and return how many there are."""
    at = origin
    for start in range(0, length, WORD):
        word = unsigned(start // WORD * ROW + lane)
        turns = knots.turns[word]
        # Always writing eight positions, and overwriting the surplus, leaves no branch to predict.
        for shift in range(0, WORD, BYTE):
            byte, first = turns >> unsigned(shift) & unsigned(255), (start + shift) * ROW + lane
            copy_plus(knots.lists, at, _SET_ROWS, byte * unsigned(BYTE), first)
            at += count_bits(byte)
        knots.following[word] = FIRST_TURN + (at - origin) * ROW + lane
    return at - origin


@inlined
def _add_ends(series: Floats, length: int, lane: int, end: int, knots: Knots) -> None:
    """Give one lane its end knots, and repeat the last two until it is as long as the rest."""
    positions, values = knots.positions, knots.values
    first_turn, last = FIRST_TURN + lane, (length - 1) * ROW + lane
    own_end = first_turn + knots.counts[lane] * ROW
    for near, far in (lane, own_end), (lane + ROW, own_end + ROW):
        positions[unsigned(near)], values[unsigned(near)] = lane, series[lane]
        positions[unsigned(far)], values[unsigned(far)] = last, series[unsigned(last)]
    for first in first_turn, first_turn + ROW:
        if first + NEIGHBOUR < own_end:
            outward = 1.0 if values[unsigned(first)] > values[unsigned(first + ROW)] else -1.0
            _extend(knots, first - NEIGHBOUR, NEIGHBOUR, outward)
            _extend(knots, own_end + (own_end - first) % NEIGHBOUR, -NEIGHBOUR, outward)
    for at in range(own_end + NEIGHBOUR, end + 2 * NEIGHBOUR, ROW):
        positions[unsigned(at)], values[unsigned(at)] = last, values[unsigned(at - NEIGHBOUR)]


@inlined
def _extend(knots: Knots, at: int, inward: int, outward: float) -> None:
    """Move an end knot outward to the line through its envelope's two nearest turns."""
    positions, values = knots.positions, knots.values
    edge, near, far = unsigned(at), unsigned(at + inward), unsigned(at + 2 * inward)
    slope = (values[far] - values[near]) / (positions[far] - positions[near])
    line = values[near] + slope * (positions[edge] - positions[near])
    values[edge] = outward * max(outward * values[edge], outward * line)
