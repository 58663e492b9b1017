"""The ledger's file: entries go in whole, once, and never change."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.errors import InputError

VERSION, APPLICATION_ID = 1, int.from_bytes(b"CRUD")
_KINDS = ("forecast", "outlook", "bill", "var")
_SECONDS_TO_WAIT = 60
_TWIN = """SELECT max(id) FROM entries
    WHERE (kind, series, cutoff, digest, request) = (?, ?, ?, ?, ?) AND live >= ?"""


class Entry(NamedTuple):
    """One answer as issued: a row of ``entries`` in schema.sql, and its rows of the other two."""

    kind: str
    series: str
    cutoff: str
    issued: str
    live: bool
    first_open: str
    version: str
    request: str
    digest: str
    name: str
    model: str
    unit: str
    price: float | None
    figures: Sequence[tuple[str, int, str, float]]
    holdings: Sequence[tuple[str, str, float]] = ()


class Ledger(NamedTuple):
    """The three tables, with dates parsed and ``entries`` indexed by id.

    Attributes:
        figures: For each kind, a column for each name, indexed by ``entry, ds, step`` in order.
    """

    entries: pd.DataFrame
    figures: Mapping[str, pd.DataFrame]
    holdings: pd.DataFrame


def check_ledger(path: Path) -> None:
    """Refuse a file that is no ledger of ours, before any work."""
    if path.exists():
        with _transaction(path, "BEGIN") as db:
            _is_begun(db, path)


def add_entries(path: Path, entries: Sequence[Entry]) -> list[int]:
    """Add, in one transaction, those that it does not hold. Give each one's id, new or old."""
    if not entries:
        return []
    with _transaction(path, "BEGIN IMMEDIATE") as db:
        if not _is_begun(db, path):
            _create(db)
        return [_twin(db, entry) or _insert(db, entry) for entry in entries]


def read_ledger(path: Path) -> Ledger:
    """Read every entry. A file that is not there yet has none."""
    if path.exists():
        with _transaction(path, "BEGIN") as db:
            if _is_begun(db, path):
                return _tables(db)
    with closing(sqlite3.connect(":memory:")) as db:
        _create(db)
        return _tables(db)


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(
            sqlite3.connect(path.absolute(), timeout=_SECONDS_TO_WAIT, isolation_level=None)
        ) as db:
            db.execute(begin)
            yield db
            db.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise InputError(
            f"Cannot use the ledger {path}: {error}. It is as it was. See that its disk has room,"
            " that its folder can be written and that no other program holds it, and run again."
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is no ledger, or is damaged: {error}. It was left alone. Restore it from a"
            " copy, or give ledger another file's name."
        ) from None


def _is_begun(db: sqlite3.Connection, path: Path) -> bool:
    """Tell a ledger from an empty file, which a first run that was killed leaves."""
    questions = (
        "PRAGMA application_id",
        "PRAGMA user_version",
        "SELECT count(*) FROM sqlite_master",
    )
    owner, version, objects = (db.execute(each).fetchone()[0] for each in questions)
    if not (owner or version or objects):
        return False
    if owner != APPLICATION_ID:
        raise InputError(
            f"{path} is another program's database, and was left alone. Give ledger another"
            " file's name."
        )
    if version > VERSION:
        raise InputError(
            f"{path} is a ledger of version {version}, and this crudecast knows up to {VERSION}."
            " It was left alone. Upgrade crudecast."
        )
    return True


def _create(db: sqlite3.Connection) -> None:
    # executescript would commit first, and so let another run in.
    for statement in Path(__file__).with_name("schema.sql").read_text().split("\n\n"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def _twin(db: sqlite3.Connection, entry: Entry) -> int | None:
    """Find the same question on the same data. A replay never keeps a live entry out."""
    same = (entry.kind, entry.series, entry.cutoff, entry.digest, entry.request, entry.live)
    return db.execute(_TWIN, same).fetchone()[0]


def _insert(db: sqlite3.Connection, entry: Entry) -> int:
    [number] = db.execute("SELECT coalesce(max(id), 0) + 1 FROM entries").fetchone()
    *row, figures, holdings = entry
    db.executemany("INSERT INTO figures VALUES (?, ?, ?, ?, ?)", [(number, *f) for f in figures])
    db.executemany("INSERT INTO holdings VALUES (?, ?, ?, ?)", [(number, *h) for h in holdings])
    db.execute(f"INSERT INTO entries VALUES (?{', ?' * len(row)})", (number, *row))
    return number


def _tables(db: sqlite3.Connection) -> Ledger:
    entries = _frame(db.execute("SELECT * FROM entries"), "cutoff", "issued", "first_open")
    return Ledger(
        entries.set_index("id").astype({"live": bool, "price": float}),
        {kind: _figures(db, kind) for kind in _KINDS},
        _frame(db.execute("SELECT * FROM holdings")).astype({"entry": int}),
    )


def _figures(db: sqlite3.Connection, kind: str) -> pd.DataFrame:
    """Read the values apart from their labels, which for millions of figures cost far more."""
    own = "FROM figures WHERE entry IN (SELECT id FROM entries WHERE kind = ?)"
    labels = f"SELECT entry, ds, step, json_group_array(name) {own} GROUP BY entry, ds"
    found, texts = db.execute(f"{labels} ORDER BY entry, ds", [kind]), dict[str, int]()
    rows = np.fromiter(
        ((entry, ds, step, texts.setdefault(text, len(texts))) for entry, ds, step, text in found),
        [("entry", int), ("ds", "M8[s]"), ("step", int), ("names", int)],
    )
    lists = [set(json.loads(text)) for text in texts]
    names = sorted(set().union(*lists))
    has = np.array([[name in each for name in names] for each in lists], bool, ndmin=2)
    has = has[rows["names"]]
    values = db.execute(f"SELECT value {own} ORDER BY entry, ds, name", [kind])
    table = np.full(has.shape, np.nan)
    table[has] = np.fromiter(chain.from_iterable(values), float)
    index = pd.MultiIndex.from_frame(pd.DataFrame(rows).drop(columns="names"))
    return pd.DataFrame(table, index, names, copy=False)


def _frame(rows: sqlite3.Cursor, *dates: str) -> pd.DataFrame:
    frame = pd.DataFrame(rows.fetchall(), columns=[each[0] for each in rows.description])
    return frame.assign(**{each: frame[each].to_numpy().astype("M8[s]") for each in dates})
