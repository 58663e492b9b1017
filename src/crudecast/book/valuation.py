"""The days on which a book can be valued, and which line stands in the way on the others."""

import numpy as np

from crudecast.arrays import Bools, Ints
from crudecast.book.portfolio import Portfolio
from crudecast.errors import InputError, flag
from crudecast.market.expiry import expiry_dates


def valued_cutoffs(book: Portfolio, cutoffs: Ints, needed: int, live: bool) -> Ints:
    """Refuse a book with a line that cannot be valued at the first or last cutoff.

    Args:
        needed: How many past moves of the book a cutoff needs.
        live: Only the last cutoff must be valued, and those of the rest that can be are kept.
    """
    quoted = np.isfinite(book.of_legs(book.board.prices))
    for row in cutoffs[-1:] if live else cutoffs[[0, -1]]:
        for at in np.flatnonzero(~quoted[row]):
            raise _unquoted(book, int(at), int(row), quoted[:, at], live)
    seen = [
        np.isfinite(book.past_profits(rows[-1])).cumsum()[rows]
        for rows in book.between_rolls(cutoffs)
    ]
    enough = np.concatenate(seen) >= needed
    for row in cutoffs[-1:][~enough[-1:]] if live else cutoffs[~enough]:
        moves = np.isfinite(book.board.moves[: row + 1, book.columns[row]]).sum(axis=0)
        line, leg, *_ = book.position_in(int(moves.argmin()))
        raise line.refusal(
            f"{leg.market} {leg.contract} has too short a past by {_day(book, row)}: its rank has"
            f" {moves.min()} daily moves, and {needed} are needed on days when every line has one."
            " Give a longer curve, or a nearer contract."
        )
    return cutoffs[enough & quoted[cutoffs].all(axis=1)] if live else cutoffs


def _unquoted(book: Portfolio, at: int, row: int, quoted: Bools, live: bool) -> InputError:
    line, leg, *_ = book.position_in(at)
    name, rank = f"{leg.market} {leg.contract}", book.board.ranks(leg)[row]
    if leg.month is not None and rank < 1:
        [expiry] = expiry_dates(leg.series, np.array([leg.month], "M8[M]"))
        remedy = "Take it out, or give the month that it was rolled to"
        if not live:
            remedy = f"Keep {flag('start')} and {flag('end')} within its life, or give a rank"
        return line.refusal(f"{name} expired on {expiry}, before {_day(book, row)}. {remedy}.")
    then = "" if leg.month is None else f", when it is m{rank}"
    remedy = "Give a curve that has it"
    if not live and quoted[row:].any():
        remedy = f"Give {flag('start')} {_day(book, row + int(quoted[row:].argmax()))} or later"
        remedy += "" if leg.month is None else ", or a rank in place of the month"
    return line.refusal(f"{name} has no quote on {_day(book, row)}{then}. {remedy}.")


def _day(book: Portfolio, row: int) -> np.datetime64:
    return book.board.dates[row].astype("M8[D]")
