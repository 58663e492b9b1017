"""Finished answers, kept so that a question asked again is answered without loading the models.

An answer is kept only where all that it depends on can be named beforehand. So a service, an
address, standard input and a user's own code are always read afresh.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crudecast.api.options import Request
from crudecast.engine.cache import code_digest, results_cache
from crudecast.inputs import File, spare
from crudecast.report.destinations import write_file

if TYPE_CHECKING:
    from crudecast.api.result import Result

# The others keep a ledger, or read sources that are named inside their files.
_COMMANDS = ("forecast", "backtest", "direction", "events")
_NEVER_WITH = {"no_cache", "scheduler"}
_LARGEST_BYTES = 32 * 2**20
_SERVICE = re.compile(r"\w\w:")  # One letter is a drive.
_SAMPLE = re.compile(r"([^=:]+=)?sample(:[\w-]+)?")
_SAMPLE_FILES = ("crudecast/feeds/sources/samples/*", "arch/data/wti/*")
SECONDS_KEPT = 1800
"""An answer may depend on the date and on whether a market has settled: both turn at :00 or :30."""


class Answer(NamedTuple):
    """What a command prints, its exit status, the files that it read, and those that it writes."""

    text: str
    notes: list[str]
    status: int
    inputs: list[File]
    files: dict[str, NDArray[np.uint8]]

    @classmethod
    def of(cls, result: "Result", text: str, written: Mapping[Path, bytes]) -> "Answer":
        """Gather what was delivered."""
        files = {str(path): np.frombuffer(data, np.uint8) for path, data in written.items()}
        return cls(text, result.notes, result.exit_status, list(result.inputs), files)

    def write(self, path: str) -> None:
        """Write one of its files again, unless that name has come to mean an input."""
        spare(self.inputs, path)
        write_file(self.files[path].tobytes(), path)


class Question:
    """A command as it was typed.

    Args:
        look: Whatever else shapes the text, such as the terminal's width.
    """

    def __init__(self, request: type[Request], given: Mapping[str, Any], look: object) -> None:
        self._request, self._given, self._look = request, dict(given), look
        self._key = self._key_now()

    def recall(self) -> Answer | None:
        """Give the answer, if this very question has had one."""
        found = results_cache().load(self._key) if self._key else None
        return Answer(*found) if found else None

    def remember(self, answer: Answer) -> None:
        """Keep an answer, if it read just the files that were named, and they have not changed."""
        size = len(answer.text) + sum(map(len, answer.files.values()))
        if self._key and size <= _LARGEST_BYTES and self._key == self._key_now():
            own = {f for f in answer.inputs if not any(map(Path(str(f)).match, _SAMPLE_FILES))}
            if own == set(self._files()):
                cache = results_cache()
                cache.store(self._key, answer)
                cache.trim()

    def _key_now(self) -> str | None:
        """Name the question with all that its answer reads; None if that cannot be done."""
        if self._request.command not in _COMMANDS or _NEVER_WITH & self._given.keys():
            return None
        if any(":" in word for word in self._words(lambda name, _: name in ("model", "settings"))):
            return None
        contents = []
        for file in self._files():
            try:
                with Path(file).open("rb") as opened:
                    contents.append((file, file_digest(opened, "sha256").digest()))
            except OSError:
                return None
        asked = (self._request.command, sorted(self._given.items()), self._look)
        moment = time.time() // SECONDS_KEPT
        return repr((asked, contents, moment, code_digest(), _installed()))

    def _files(self) -> list[str]:
        """Find the file behind each source but the samples."""
        sources = self._words(lambda _, shown: "SOURCE" in shown or "FILE" in shown)
        return [_file_in(word) for word in sources if not _SAMPLE.fullmatch(word)]

    def _words(self, wanted: Callable[[str, str], bool]) -> Iterator[str]:
        for field, option in self._request.declared():
            if wanted(field.name, option.shown):
                value = self._given.get(field.name, [])
                yield from value if isinstance(value, list) else [value]


def _file_in(word: str) -> str:
    """Find the plain file in ``[NAME=]PATH[#COLUMN]``. Give "" for what may be anything else."""
    tried = (word, word.partition("=")[2])
    for each in (*tried, *(each.rpartition("#")[0] for each in tried)):
        path = os.path.realpath(os.path.expanduser(each))  # noqa: PTH111 (Path may raise)
        if Path(each).suffix and not _SERVICE.search(word) and os.path.isfile(path):  # noqa: PTH113
            return path
    return ""


def _installed() -> list[str]:
    """List every library with its version, since any may have a hand in the text."""
    found: list[str] = []
    for folder in sys.path:
        with suppress(OSError):
            found += sorted(each.name for each in Path(folder).glob("*.dist-info"))
    return found
