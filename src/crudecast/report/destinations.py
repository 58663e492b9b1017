"""Where a result may be written, and writing it there whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile

from crudecast.errors import InputError, flag
from crudecast.storage import replacing

TEXT_ENDINGS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
TABLE_ENDINGS = (*TEXT_ENDINGS, ".parquet", ".xlsx")
FIGURE_ENDINGS = (".svg", ".pdf")
OUTPUT_ENDINGS = (*TABLE_ENDINGS, *FIGURE_ENDINGS)
PAGE_ENDINGS = (".html", ".htm")
_written: ContextVar[dict[Path, bytes]] = ContextVar("written")


def check_destination(path: str | Path, endings: Collection[str] = OUTPUT_ENDINGS) -> Path:
    """Refuse, before any work, a file that could not be written afterwards."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in endings:
        why = f"a file's ending chooses its format. End its name with one of {', '.join(endings)}."
        raise _unwritable(path, why)
    with _writing(path):
        if not path.parent.is_dir():
            why = f"there is no folder {str(path.parent)!r}. Create it, or choose another."
            raise _unwritable(path, why)
        with suppress(FileNotFoundError):
            path.lstat()  # Unlike is_dir, it raises for a name that is too long.
        if path.is_dir():
            raise _unwritable(path, "it is a folder. Name a file.")
        # Only a trial shows every reason, from permissions to a read-only disk.
        if _replaceable(target := _target(path)):
            TemporaryFile(dir=target.parent).close()
    if ending == ".parquet" and find_spec("pyarrow") is None:
        raise _unwritable(path, "Parquet needs pyarrow. Run `pip install pyarrow`, or write .csv.")
    if ending in FIGURE_ENDINGS:
        from crudecast.report.figures import check_renderer

        check_renderer()
    return path


def check_chart(chart: object, path: str | PathLike[str] | None) -> None:
    """Refuse the choice of a chart where no figure is to be written."""
    if chart is not None and Path(path or "").suffix.lower() not in FIGURE_ENDINGS:
        raise InputError(
            f"{flag('chart')} {chart} chooses a figure to save. Give {flag('output')} a file that"
            f" ends in {' or '.join(FIGURE_ENDINGS)}, or leave it out."
        )


def write_file(content: str | bytes, path: str | Path) -> None:
    """Write a file whole or not at all, with text in UTF-8. It keeps its mode and its links."""
    data = content.encode() if isinstance(content, str) else content
    with _writing(path):
        target = _target(Path(path))
        if _replaceable(target):
            with replacing(target) as scratch:
                scratch.write_bytes(data)
        else:
            if target.is_file():  # A full disk fails on a trial, harmlessly.
                with TemporaryFile(dir=target.parent) as trial:
                    trial.write(data)
            target.write_bytes(data)
    _written.get({})[Path(path)] = data


@contextmanager
def recording() -> Iterator[dict[Path, bytes]]:
    """Collect what is written meanwhile, by each file's name as it was given."""
    token = _written.set({})
    try:
        yield _written.get()
    finally:
        _written.reset(token)


def _target(path: Path) -> Path:
    """Follow links to the file that will change. Renaming over it would defy a read-only mode."""
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError("it is read-only")
    return Path(os.path.realpath(path))


def _replaceable(target: Path) -> bool:
    """A new file cannot take the place of a pipe, a device, or a file that has several names."""
    return not target.exists() or (target.is_file() and target.stat().st_nlink == 1)


def _unwritable(path: str | Path, why: str) -> InputError:
    return InputError(f"Cannot write {str(path)!r}: {why}")


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Choose a file that is not in use, in a folder that you can write to."
        raise _unwritable(path, f"{error.strerror or error}. {remedy}") from error
