"""Which files are the cache's own, and how a file is written whole or not at all."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

# The cache's folder may hold anyone's files, and a bare digest is a common name for one. Entries
# of earlier releases end in .npz, and must still be counted and deleted.
_OWN_NAME = re.compile(r"\.?crudecast-[0-9a-f]{32}(\.npz)?")
# JAX names its files itself, so there the folder's name is the proof.
_JAX_FOLDER = "crudecast-jax"
_JAX_NAME = re.compile(r".+-[0-9a-f]{64}-(cache|atime)")


def cache_folder() -> Path:
    """Name the cache's folder: ``CRUDECAST_CACHE``, or the platform's usual place."""
    return Path(os.environ.get("CRUDECAST_CACHE") or user_cache_path("crudecast"))


def compiled_folder() -> Path:
    """Name the folder in which JAX keeps compiled networks."""
    return cache_folder() / "compiled" / _JAX_FOLDER


def entry_name(key: str) -> str:
    """Name a file of the cache, so that it cannot be mistaken for anyone else's."""
    return f"crudecast-{sha256(key.encode()).hexdigest()[:32]}"


def own_files(folder: Path) -> dict[Path, os.stat_result]:
    """Find the entries and leftover scratch files that crudecast wrote in a folder, never links."""
    own = _JAX_NAME if folder.name == _JAX_FOLDER else _OWN_NAME
    found = {}
    for path in folder.glob("*"):
        with suppress(OSError):  # Another run may share the folder.
            if own.fullmatch(path.name) and stat.S_ISREG((status := path.lstat()).st_mode):
                found[path] = status
    return found


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place and mode of ``path`` if the block succeeds."""
    scratch = path.with_name(f".crudecast-{uuid4().hex}{path.suffix}")
    try:
        if path.is_file():
            # Set before writing, so that a private file's new content is never open to others.
            old = path.stat()
            scratch.touch(0o600)
            with suppress(OSError, AttributeError):  # Not every user or system can set these.
                os.chown(scratch, -1, old.st_gid)
                os.chown(scratch, old.st_uid, -1)
            with suppress(OSError):  # Some disks have no modes.
                scratch.chmod(stat.S_IMODE(old.st_mode))
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
