"""One frozen, checked value for each question. They load no library, so that help is quick."""

from crudecast.api.requests.forecasts import (
    BacktestRequest,
    DirectionRequest,
    EventsRequest,
    ForecastRequest,
    ScoreRequest,
)
from crudecast.api.requests.money import (
    NOT_FOR_BOOKS,
    BriefRequest,
    OutlookRequest,
    PathsRequest,
    RiskRequest,
)
from crudecast.api.requests.research import (
    AuditRequest,
    DecomposeRequest,
    ModelsRequest,
    ReproduceRequest,
)
from crudecast.api.requests.upkeep import CacheRequest, DataRequest, InitRequest, RunRequest

__all__ = [
    "NOT_FOR_BOOKS",
    "AuditRequest",
    "BacktestRequest",
    "BriefRequest",
    "CacheRequest",
    "DataRequest",
    "DecomposeRequest",
    "DirectionRequest",
    "EventsRequest",
    "ForecastRequest",
    "InitRequest",
    "ModelsRequest",
    "OutlookRequest",
    "PathsRequest",
    "ReproduceRequest",
    "RiskRequest",
    "RunRequest",
    "ScoreRequest",
]
