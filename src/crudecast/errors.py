"""The errors that users are meant to see."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from crudecast.redaction import redacted

_SINGULAR = {"drivers": "driver", "lags": "lag", "settings": "set"}


class InputError(ValueError):
    """Input that cannot be used. The message gives the value, the rule and the remedy."""

    def __init__(self, message: str = "") -> None:
        # Messages quote names and addresses, and end up in terminals and logs.
        super().__init__(redacted(message))


def flag(name: str) -> str:
    """Spell an option for a message: ``--date-format`` for ``date_format``."""
    return f"--{_SINGULAR.get(name, name).replace('_', '-')}"


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """Build the error for a name outside a known set, with the nearest spelling."""
    names = sorted(set(choices))
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


@contextmanager
def needing(library: str, users: str, remedy: str) -> Iterator[None]:
    """Turn a native library's failure to import, whatever it raises, into a remedy."""
    try:
        yield
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{library} cannot be loaded ({reason}), and {users} need it. To fix it: {remedy}."
            " The other models work without it."
        ) from error


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn a failure in a user's own code into one message that says where it happened."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{what} failed with {type(error).__name__}: {error}"
            f" ({place.filename}, line {place.lineno}). Mend it and run again."
        ) from error
