"""The parts from which users build their own models. See docs/extending.md."""

from crudecast.engine import Fit, Job, Model, Point, Quantiles, Reach, setting
from crudecast.engine.model import State
from crudecast.forecasters.point.decompositions import Ceemdan, Decomposition, Splitter, Vmd
from crudecast.forecasters.point.learning import Cnn, Gru, Kelm, Lstm, Regressor
from crudecast.forecasters.point.member import Member
from crudecast.market.history import History

__all__ = [
    "Ceemdan",
    "Cnn",
    "Decomposition",
    "Fit",
    "Gru",
    "History",
    "Job",
    "Kelm",
    "Lstm",
    "Member",
    "Model",
    "Point",
    "Quantiles",
    "Reach",
    "Regressor",
    "Splitter",
    "State",
    "Vmd",
    "setting",
]
