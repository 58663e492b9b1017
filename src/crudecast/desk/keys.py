"""The project file's keys. They are the commands' own options, so there is no second list."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any

from crudecast.api import requests
from crudecast.api.options import LEVELS, R, Request
from crudecast.feeds.options import MAX_LAG
from crudecast.options import Option, whole

_PARTS = (
    *(requests.ForecastRequest, requests.EventsRequest),
    *(requests.RiskRequest, requests.OutlookRequest),
)
_PRICE_MODEL = ("model", "settings")
_DELAY = Option("DAYS", "How late a file's prices come.", whole(0, MAX_LAG))
NOT_FOR_TODAY = {
    "start": "a desk answers for today; as_of gives a past day's",
    "end": "a desk answers for today; as_of gives a past day's",
    "table": "the workbook holds every table",
}


def _options(*kinds: type[Request]) -> dict[str, Option]:
    """Gather their options, taking the first kind's where several declare one."""
    found = {field.name: option for kind in kinds[::-1] for field, option in kind.declared()}
    keys = {key: each for key, each in found.items() if each.meaning and key not in NOT_FOR_TODAY}
    return keys | {"delay": _DELAY}


SERIES_KEYS = {k: v for k, v in _options(requests.BriefRequest, *_PARTS).items() if k != "book"}
BOOK_KEYS = {
    key: option
    for key, option in _options(requests.RiskRequest).items()
    if key not in ("source", *requests.NOT_FOR_BOOKS)
}
SERIES_DEFAULTS = SERIES_KEYS.keys() - {"source", "series", "name"}
# A book's horizon and model are not a forecast's.
BOOK_DEFAULTS = BOOK_KEYS.keys() - {"book", "name", "horizon", "paths", *_PRICE_MODEL}


class SeriesRequest(requests.BriefRequest):
    """A brief that also takes the options of the commands that it is made of."""

    further: Annotated[Any, Option("", "", neutral=True)] = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "SeriesRequest":
        """Build it from a series' keys."""
        own = {each.name for each in fields(requests.BriefRequest)}
        further = {key: value for key, value in options.items() if key not in own}
        if "level" in further:  # The page and the record need the usual ones.
            further["level"] = (*further["level"], *LEVELS)
        return cls(**{key: options[key] for key in options.keys() & own}, further=further)

    def check(self) -> None:
        super().check()
        self.part(requests.EventsRequest)

    def part(self, kind: type[R], **own: Any) -> R:
        taken = {each.name for each in fields(kind)} if kind in _PARTS else set()
        if kind is requests.EventsRequest:
            taken -= {*_PRICE_MODEL}
        if kind is requests.RiskRequest:  # Its own are for a book.
            taken -= {"scenario", "replay"}
        further = {key: value for key, value in (self.further or {}).items() if key in taken}
        if "model" in further and kind is not requests.ForecastRequest:
            further["model"] = further["model"][0]
        return super().part(kind, **own | further)
