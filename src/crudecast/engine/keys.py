"""What names a cached result: the code, the settings, and all the data that the model saw."""

from dataclasses import fields
from hashlib import sha256
from itertools import pairwise

import numpy as np

from crudecast.engine.cache import code_digest
from crudecast.engine.model import Model
from crudecast.engine.settings import parts
from crudecast.market.history import History


def cacheable(model: Model) -> bool:
    """Tell this package's own models. No digest could follow all that outside code reads."""
    found = list(parts(model))
    found += [getattr(part, each.name) for part in found for each in fields(part)]
    owners = (getattr(each, "__module__", None) or type(each).__module__ for each in found)
    plain = (owner.partition(".")[0] in ("crudecast", "builtins") for owner in owners)
    return all(plain) and not any(map(callable, found))


def subject(settings: tuple, history: History) -> bytes:
    """Digest the code, the settings, and all of a history that is not in its rows."""
    seen = {"": history, **history.markets}
    about = {name: (each.calendar, list(each.columns)) for name, each in seen.items()}
    return sha256(code_digest() + repr((*settings, about)).encode()).digest()


def digests(opening: bytes, history: History, first: int) -> list[bytes]:
    """For row ``first`` and each later one, digest all that had been published by then."""
    running, moments, news = sha256(opening), history.dates[first:], []
    for each in (history, *history.markets.values()):
        arrays = [each.dates.view(np.float64), each.known.view(np.float64)]
        arrays += [v.reshape(len(v), -1 if len(v) else 1) for v in each.columns.values()]
        table = np.ascontiguousarray(np.column_stack(arrays))
        ends = each.known.searchsorted(moments, "right").tolist()
        news.append([table[start:stop] for start, stop in pairwise([0, *ends])])
    found = []
    for tables in zip(*news, strict=True):
        for table in tables:
            running.update(table)
            running.update(b"|")
        found.append(running.digest()[:16])
    return found
