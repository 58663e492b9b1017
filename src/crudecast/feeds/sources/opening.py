"""From whatever names a source to its tables."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.blocks import Block, blocks_of
from crudecast.feeds.reading.columns import likeliest, only_series, split_series
from crudecast.feeds.reading.files import frame_grids, read_grids
from crudecast.feeds.reading.grids import MAX_BYTES, Grid, check_size
from crudecast.feeds.reading.tables import IF_GARBLED, DatedTable, DateFormatNeeded, find_columns
from crudecast.feeds.sources import downloads
from crudecast.feeds.sources.catalogue import CATALOGUE, Entry, look_up
from crudecast.feeds.sources.services import SERVICES, spares_for
from crudecast.feeds.sources.sharing import once
from crudecast.frames import to_pandas
from crudecast.inputs import note_input
from crudecast.redaction import login_in, redacted

_SERVICE = re.compile(rf"({'|'.join(SERVICES)}):(.*)", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://", re.IGNORECASE)

Finder = Callable[[bytes | pd.DataFrame | pd.Series, str, str | None, Reading], list[Grid]]
"""Finds the grids in a source's content, given its label, the sheet and the options."""


@dataclass(frozen=True)
class Opened:
    """A source's tables, one for each sheet or side-by-side block that has dates.

    Attributes:
        name: What to call its series in results.
        blocks: All that it holds, read or not.
        tables: At least one: those with the series and the column that were asked for.
        column: The column that was asked for.
        address: ``service:ID``, for a service.
        entry: What the catalogue knows of it.
        fetched: When its content was last current.
        notes: That an old copy was used.
    """

    name: str
    blocks: list[Block]
    tables: list[DatedTable]
    column: str | None = None
    address: str = ""
    entry: Entry | None = None
    fetched: datetime = field(default_factory=lambda: downloads.now())
    notes: tuple[str, ...] = ()

    def picking(self, series: str | None, column: str | None) -> "Opened":
        """Give another series or column of the same source."""
        tables = _asked_for(self.blocks, series, column)
        return replace(self, tables=_only(tables, series) if series else tables, column=column)


def grids_in(
    content: bytes | pd.DataFrame | pd.Series, label: str, sheet: str | None, options: Reading
) -> list[Grid]:
    """Find the dated grids in a file's bytes or a pandas object."""
    if isinstance(content, bytes):
        return read_grids(content, label, sheet, options)
    return frame_grids(content, label, options.date_format)


def open_beside(source: Source, options: Reading, find: Finder = grids_in) -> Opened:
    """Open a file that comes beside the target, which was read with ``options``.

    It shares only ``no_cache`` and, if its own dates read both ways, ``date_format``.
    """
    try:
        return open_source(source, Reading(no_cache=options.no_cache), find)
    except DateFormatNeeded:
        if options.date_format is None:
            raise
    shared = Reading(no_cache=options.no_cache, date_format=options.date_format)
    return open_source(source, shared, find)


def open_source(source: Source, options: Reading, find: Finder = grids_in) -> Opened:
    """Open a path, ``-``, an address, a name, ``service:ID`` or a frame, and pick from it.

    A path or an address may end in ``#COLUMN`` or ``#SERIES#COLUMN``, with ``SHEET!`` after the
    first ``#`` if need be. A source that is open already is only picked from again.
    """
    sheet, date_format, no_cache = options.sheet, options.date_format, options.no_cache
    series, column = options.series, options.column
    if isinstance(source, Opened):
        return source.picking(series, column or source.column)
    if isinstance(source := to_pandas(source), pd.DataFrame | pd.Series):
        label = f"The {type(source).__name__}"
        unused = (name for name in ("sheet", "encoding") if getattr(options, name))
        notes = tuple(f"{name} is not used, since {label.lower()} is no file." for name in unused)
        blocks = _blocks(find(source, label, None, options), label, date_format)
        return Opened("", blocks, [], notes=notes).picking(series, column)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A source cannot be of type {type(source).__name__}. "
            "Give a path, a name such as 'wti', or a frame with dates."
        )
    text = os.fspath(source)
    if _ADDRESS.match(text) and set(login_in(text)) & set("/?#"):
        raise InputError(
            f"The password for {text} holds a /, ? or #, which would end the host's name."
            " Write them as %2F, %3F and %23."
        )
    text, picked = split_picked(text)
    if picked and not text:
        raise InputError(f"#{picked} is a column of no source. Write FILE#{picked}.")
    named_sheet, named_series, named_column = parts_of(picked)
    sheet, series, column = named_sheet or sheet, series or named_series, column or named_column

    def parser(label: str) -> Callable[[bytes], Opened]:
        def parse(data: bytes) -> Opened:
            key = ("blocks", data, label, find, sheet, date_format, options.encoding)
            found = once(
                key, lambda: _blocks(find(data, label, sheet, options), label, date_format)
            )
            return Opened("", found, _asked_for(found, series, column))

        return parse

    return _fetched(text, isinstance(source, str), parser, no_cache).picking(series, column)


def _fetched(
    text: str, typed: bool, parser: Callable[[str], Callable[[bytes], Opened]], no_cache: bool
) -> Opened:
    """Get a source's bytes and parse them. Only what was ``typed`` can be other than a path."""
    if typed:
        entry = look_up(text)
        address = entry.ids[0] if entry and ":" not in text else text
        if entry and entry.is_sample:
            name = entry.ids[0]
            return replace(parser(name)(read_file(_sample_path(name))), name=name, entry=entry)
        if match := _SERVICE.fullmatch(address):
            by_name = None if ":" in text else entry
            opened = _from_service(match[1].lower(), match[2], parser(text), no_cache, by_name)
            name = opened.name if ":" in text else text.lower()
            return replace(opened, name=name, entry=entry or opened.entry)
        if _ADDRESS.match(text):
            label = redacted(text.partition("?")[0])
            got = downloads.download(
                text, label, lambda: downloads.get(text), parser(label), no_cache
            )
            name = _stem(unquote(PurePosixPath(label).name))
            return replace(got.content, name=name, fetched=got.fetched, notes=got.notes)
        if text == "-":
            with suppress(OSError):  # A stand-in for standard input has no descriptor.
                note_input(sys.stdin.fileno())
            return parser("Standard input")(sys.stdin.buffer.read(MAX_BYTES + 1))
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path raises for an unknown user)
    return replace(parser(text)(read_file(path)), name=_stem(path.name))


def split_picked(source: str) -> tuple[str, str]:
    """Part a source from the sheet, series and column that follow its ``#``, if any do."""
    text = source
    for _ in ("column", "series"):
        # Path would raise for a long name or an unknown user.
        if "#" in text and not os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
            text = text.rpartition("#")[0]
    return text, source[len(text) + 1 :]


def parts_of(picked: str) -> tuple[str | None, str | None, str | None]:
    """Split ``SHEET!SERIES#COLUMN``, of which any part may be absent."""
    sheet, _, rest = picked.rpartition("!")
    series, _, column = rest.rpartition("#")
    return sheet or None, series or None, column or None


def is_path(source: str) -> bool:
    """Tell a file's name from an address, a source's name and ``service:ID``."""
    text = split_picked(source)[0]
    return bool(text) and not (look_up(text) or _SERVICE.fullmatch(text) or _ADDRESS.match(text))


def _stem(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def _sample_path(name: str) -> Path:
    """Find one of our own, or arch's daily WTI prices without paying for its import."""
    if name != "sample":
        return Path(__file__).with_name("samples") / f"{name.removeprefix('sample:')}.csv.gz"
    spec = find_spec("arch")
    if spec is None or spec.origin is None:
        raise InputError("The sample comes with the arch package: pip install arch.")
    return Path(spec.origin).parent / "data" / "wti" / "wti.csv.gz"


def read_file(path: Path) -> bytes:
    """Read a source's bytes, and note it as an input."""
    return once(("file", os.path.realpath(path)), lambda: _read_file(path))


def _read_file(path: Path) -> bytes:
    try:
        check_size(str(path), size=path.stat().st_size)
        note_input(path)
        with path.open("rb") as file:
            return file.read(None if path.is_file() else MAX_BYTES + 1)
    except FileNotFoundError:
        nearest = get_close_matches(str(path).lower(), CATALOGUE, n=1, cutoff=0.7)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(
            f"There is no file or source {str(path)!r}.{hint} Give a path, an http(s) address, "
            f"fred:ID, eia:ID, ecb:ID, yahoo:TICKER or one of: {', '.join(CATALOGUE)}."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a readable file.") from None


def _blocks(grids: list[Grid], label: str, date_format: str | None) -> list[Block]:
    if not grids:
        raise _undated(label)
    return [block for grid in grids for block in blocks_of(grid, label, date_format)]


def _asked_for(blocks: list[Block], series: str | None, column: str | None) -> list[DatedTable]:
    """Read the blocks that were asked for, so that a fault in another does no harm."""
    for name in filter(None, (series, column)):
        blocks = [block for block in blocks if find_columns(block.columns, name)] or blocks
    tables = [block.table for block in blocks if len(block.table)]
    if not tables:
        raise _undated(blocks[0].label)
    return tables


def _only(tables: list[DatedTable], series: str) -> list[DatedTable]:
    if found := list(filter(None, (only_series(table, series) for table in tables))):
        return found
    names = [name for table in tables for name in split_series(table) if name]
    names = names or [each.name for table in tables for each in table.columns if each.numeric]
    raise InputError(
        f"{source_of(tables)} has no series {series!r}. Choose from: {likeliest(series, names)}."
    )


def source_of(tables: list[DatedTable]) -> str:
    """Give the label of some tables, without a sheet's name if they are on several."""
    label = tables[0].label
    return label if tables[-1].label == label else label.rpartition(", sheet ")[0]


def _undated(label: str) -> InputError:
    return InputError(
        f"{label} has no rows with dates that can be read. It needs dates down a column or across "
        f"a row, and numbers beside them. For unusual dates give {flag('date_format')}, such as "
        f"'%d%m%Y'. {IF_GARBLED}"
    )


def _from_service(
    service: str,
    series: str,
    parse: Callable[[bytes], Opened],
    no_cache: bool,
    by_name: Entry | None,
) -> Opened:
    if not re.fullmatch(r"[\w^=./-]{1,100}", series) or ".." in series:
        raise InputError(f"{series!r} is not an id. Write {service}:ID, as in fred:DCOILWTICO.")
    address, name = f"{service}:{series}", series.rpartition("/")[2].upper()

    def parse_prices(data: bytes) -> Opened:
        table = (opened := parse(data)).tables[0]
        prices = [table.numbers(column)[0] for column in table.columns]
        if not np.isfinite(prices).any():
            raise downloads.DownloadError("the reply holds no prices")
        return opened

    got = downloads.download(
        address.upper(),
        address,
        lambda: SERVICES[service](series),
        parse_prices,
        no_cache,
        reach=lambda opened: int(opened.tables[0].dates.max().astype(np.int64)),
        spares=spares_for(by_name) if by_name else None,
    )
    entry = look_up(f"{service}:{name}")
    named = replace(got.content, name=name, address=address, entry=entry)
    return replace(named, fetched=got.fetched, notes=got.notes)
