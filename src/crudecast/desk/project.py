"""``desk.toml``, read and checked: what is asked, and where the answers go."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crudecast.api.requests import RiskRequest
from crudecast.desk import keys
from crudecast.errors import InputError, flag, unknown
from crudecast.feeds.curve_sources import LIVE
from crudecast.feeds.sources.opening import is_path, split_picked
from crudecast.forecasters import registry
from crudecast.inputs import note_input
from crudecast.options import Option

VERSION, FILE_NAME = 1, "desk.toml"
_OUTPUTS = {"page": "desk.html", "ledger": "ledger.sqlite", "workbook": None}
_SECTIONS = {
    "series": (keys.SERIES_KEYS, keys.SERIES_DEFAULTS, "source"),
    "books": (keys.BOOK_KEYS, keys.BOOK_DEFAULTS, "book"),
}
_FLAGS = {flag(key): key for key in keys.SERIES_KEYS | keys.BOOK_KEYS}


@dataclass(frozen=True, eq=False)
class Question:
    """One series or book.

    Attributes:
        written: Its keys as the file has them, the defaults included.
        files: The local files that each key names.
        delay: The days by which its prices come late, if the file says.
    """

    key: str
    request: Any
    written: Mapping[str, Any]
    files: Mapping[str, list[Path]]
    delay: int | None

    @property
    def is_book(self) -> bool:
        """Whether it is a book, and not a series."""
        return isinstance(self.request, RiskRequest)


@dataclass(frozen=True, eq=False)
class Project:
    """A project file, with its paths made relative to the working folder."""

    page: Path
    ledger: Path
    workbook: Path | None
    questions: list[Question]


def project_path(given: str | os.PathLike[str]) -> Path:
    """Take anything but a .toml file's name as the folder that holds desk.toml."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path raises for an unknown user)
    return path if path.suffix.lower() == ".toml" or path.is_file() else path / FILE_NAME


def read_project(path: Path, overrides: Mapping[str, Any]) -> Project:
    """Read a project file, noting all its inputs. ``overrides`` hold for every question."""
    top = _content(path)
    with _at(path):
        version = top.pop("version", VERSION)
        if type(version) is not int or version < 1:
            raise InputError(f"version is {version!r}. Write version = {VERSION}.")
        if version > VERSION:
            raise InputError(
                f"It is of version {version}, and this crudecast knows up to {VERSION}. Upgrade"
                " crudecast."
            )
        _refuse_unknown(
            top, {"version", *_OUTPUTS, *_SECTIONS, *keys.SERIES_DEFAULTS, *keys.BOOK_DEFAULTS}
        )
        outputs = {key: _output(path, key, top.pop(key, usual)) for key, usual in _OUTPUTS.items()}
        sections = {name: _tables(name, top.pop(name, {})) for name in _SECTIONS}
        if not any(sections.values()):
            raise InputError('It asks nothing. Add [series.brent], and source = "brent" under it.')
        for key in sections["series"].keys() & sections["books"].keys():
            raise InputError(f"{key} names both a series and a book. Rename one.")
        used = set().union(*(_SECTIONS[name][1] for name, each in sections.items() if each))
        for key in top.keys() - used:
            raise InputError(f"{key} is a default for series, and there are none. Leave it out.")
        for key, value in top.items():
            _parsed(key, value, (keys.BOOK_KEYS | keys.SERIES_KEYS)[key])
    questions = []
    for section, tables in sections.items():
        defaults = {key: value for key, value in top.items() if key in _SECTIONS[section][1]}
        for key, table in tables.items():
            with _at(f"{path}, [{section}.{key}]"):
                questions.append(_question(path, section, key, defaults | table, overrides))
    inputs = [file for each in questions for files in each.files.values() for file in files]
    taken = {os.path.realpath(file): "an input" for file in (path, *inputs)}
    for key, file in outputs.items():
        if file and taken.setdefault(os.path.realpath(file), key) != key:
            raise InputError(
                f"{path}: {key} is {file}, which is also {taken[os.path.realpath(file)]}. Choose"
                " another name."
            )
    for file in (*inputs, outputs["ledger"]):
        note_input(file)
    return Project(**outputs, questions=questions)


def in_keys(message: object) -> str:
    """Spell the options in a message as the project file does."""
    return re.sub(r"--[a-z-]+", lambda found: _FLAGS.get(found[0], found[0]), str(message))


@contextmanager
def _at(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {in_keys(error)}") from None


def _content(path: Path) -> dict[str, Any]:
    note_input(path)
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        remedy = "`crudecast init` writes one."
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. Text goes in plain quotes, and a path with"
            " backslashes in single ones. Retype a pasted line, whose spaces may not be plain."
        ) from None


def _refuse_unknown(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in (key for key in table if key not in known):
        if key in keys.NOT_FOR_TODAY:
            raise InputError(f"{key} is no key, since {keys.NOT_FOR_TODAY[key]}. Leave it out.")
        if key in (*_OUTPUTS, "version"):
            raise InputError(f"{key} is for the whole desk. Put it above the first [table].")
        raise unknown("key", key, known)


def _output(path: Path, key: str, value: Any) -> Any:
    if value is not None and not (value and isinstance(value, str)):
        raise InputError(f"{key} is {value!r}. Give a file's name, in quotes.")
    return value and Path(_beside(path, value))


def _tables(section: str, tables: Any) -> dict[str, dict[str, Any]]:
    if not (isinstance(tables, dict) and all(isinstance(each, dict) for each in tables.values())):
        raise InputError(f"Each of the {section} needs a name. Head its keys [{section}.NAME].")
    return tables


def _parsed(key: str, value: Any, option: Option) -> Any:
    if isinstance(value, bool) == bool(option.shown):
        wanted = option.shown or "true or false"
        raise InputError(f"{key} is {value!r}. Write it as {key} = {wanted}.")
    parsed = option.parse(value, key) if option.parse else value
    if option.shown and (_names_sources(option) or not option.parse):
        texts = parsed.values() if option.parse else [parsed]
        for each in (each for each in texts if not (each and isinstance(each, str))):
            raise InputError(f"{key} has {each!r} where text is needed. Give it in quotes.")
    return parsed


def _names_sources(option: Option) -> bool:
    return option.shown.endswith(("FILE", "SOURCE"))


def _beside(path: Path, text: str) -> str:
    # Path would turn ./brent into the name of a source.
    return os.path.join(os.path.dirname(path), os.path.expanduser(text))  # noqa: PTH111, PTH118, PTH120


def _question(
    path: Path, section: str, key: str, written: dict[str, Any], overrides: Mapping[str, Any]
) -> Question:
    known, _, subject = _SECTIONS[section]
    _refuse_unknown(written, known)
    if subject not in written:
        raise InputError(f'It has no {subject}. Add {subject} = "FILE".')
    files: dict[str, list[Path]] = {}

    def placed(name: str, source: Any) -> Any:
        if isinstance(source, dict):
            return {each: placed(name, text) for each, text in source.items()}
        if not is_path(source) or (name, source) == ("curve", LIVE):
            return source
        source = _beside(path, source)
        files.setdefault(name, []).append(Path(split_picked(source)[0]))
        return source

    options = {name: _parsed(name, value, known[name]) for name, value in written.items()}
    options |= {n: placed(n, each) for n, each in options.items() if _names_sources(known[n])}
    if "model" in options:
        options["model"] = tuple(
            _beside(path, each) if ".py:" in str(each) else str(each) for each in options["model"]
        )
    delay = options.pop("delay", None)
    if section == "books":
        return Question(key, RiskRequest(**options | dict(overrides)), written, files, delay)
    choice = (options.get(name) for name in ("interval", "preset", "settings"))
    registry.beside_benchmark(options.get("model", ("auto",)), *choice)
    return Question(key, keys.SeriesRequest.of(options | dict(overrides)), written, files, delay)
