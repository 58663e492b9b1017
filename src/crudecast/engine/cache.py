"""A disposable store of arrays on disk: bounded, written atomically, free of pickles."""

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from crudecast.engine.packing import packed, unpacked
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
        return self.folder / f"{entry_name(key)}.npz"

    def load(self, key: str) -> Any:
        """Read an entry, or give None where it is absent or corrupt."""
        path = self.path(key)
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                # Each member has a checksum but the archive's index has none, so names are listed.
                value = unpacked(json.loads(stored["layout"].tobytes()), stored)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        with suppress(OSError):
            path.touch()
        return value

    def store(self, key: str, value: Any) -> None:
        """Write an entry whole, or not at all."""
        arrays: dict[str, Any] = {}
        layout = np.frombuffer(json.dumps(packed(value, arrays)).encode(), np.uint8)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.path(key)) as scratch:
                np.savez(scratch, allow_pickle=False, layout=layout, **arrays)
                self._written += scratch.stat().st_size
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
        for _, size, path in sorted(entries, reverse=True):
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
