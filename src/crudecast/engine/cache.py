"""A disposable store of arrays on disk: bounded, written atomically, free of pickles."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from operator import itemgetter
from pathlib import Path
from typing import Any

from crudecast.engine.packing import decoded, encoded
from crudecast.storage import cache_folder, compiled_folder, entry_name, own_files, replacing

LIMIT_BYTES = 2 * 2**30
_NUMERIC_LIBRARIES = (
    *("numpy", "scipy", "numba", "jax", "optax", "xgboost", "xgboost-cpu"),
    *("scikit-learn", "statsmodels", "ta-lib", "holidays"),
)


@dataclass
class Cache:
    """Entries by key. Any failure to read is a miss, and any failure to write is only noted."""

    folder: Path
    limit: int = LIMIT_BYTES
    failure: str = ""
    _written: int = 0

    def path(self, key: str) -> Path:
        """Name an entry's file."""
        return self.folder / entry_name(key)

    def load(self, key: str) -> Any:
        """Read an entry, or give None where it is absent or corrupt."""
        path = self.path(key)
        try:
            value = decoded(path.read_bytes())
        except (OSError, ValueError, KeyError):
            return None
        with suppress(OSError):
            path.touch()
        return value

    def store(self, key: str, value: Any) -> None:
        """Write an entry whole, or not at all."""
        data = encoded(value)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.path(key)) as scratch:
                self._written += scratch.write_bytes(data)
        except OSError as error:
            self.failure = f"The cache in {self.folder} cannot be written ({error.strerror})."
        if self._written > self.limit // 8:
            self.trim()

    def trim(self) -> None:
        """Delete the entries used longest ago until the rest fit the limit."""
        if not self._written:
            return
        self._written, kept = 0, 0
        files = own_files(self.folder).items()
        entries = [(status.st_mtime, status.st_size, path) for path, status in files]
        for _, size, path in sorted(entries, key=itemgetter(0), reverse=True):
            kept += size
            if kept > self.limit:
                with suppress(OSError):
                    path.unlink()


def results_cache() -> Cache:
    """Open the user's cache of fits and rows."""
    return Cache(cache_folder() / "results")


def cache_sizes() -> dict[str, int]:
    """Measure each part of the user's cache, in bytes."""
    return {
        name: sum(status.st_size for status in own_files(folder).values())
        for name, folder in _parts().items()
    }


def clear_cache() -> None:
    """Delete what crudecast put in the cache's folder, and nothing else that is there."""
    for folder in _parts().values():
        for path in own_files(folder):
            with suppress(OSError):  # What cannot be deleted still shows in the sizes.
                path.unlink()


def _parts() -> dict[str, Path]:
    return {
        "results": results_cache().folder,
        "downloads": cache_folder() / "downloads",
        "compiled": compiled_folder(),
    }


@cache
def code_digest() -> bytes:
    """Digest the package and its numeric libraries' versions, so that no edit meets old rows."""
    digest = sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.suffix in (".py", ".csv", ".gz"):
            digest.update(path.read_bytes())
    for library in _NUMERIC_LIBRARIES:
        with suppress(PackageNotFoundError):
            digest.update(version(library).encode())
    return digest.digest()
