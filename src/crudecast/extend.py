"""The parts from which users build their own models. See docs/extending.md."""

from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.settings import setting
from crudecast.forecasters.point.decompositions import Ceemdan, Splitter, Vmd
from crudecast.forecasters.point.learning import Cnn, Gru, Kelm, Lstm, Regressor
from crudecast.forecasters.point.member import Member
from crudecast.market.history import History

__all__ = [
    "Ceemdan",
    "Cnn",
    "Gru",
    "History",
    "Job",
    "Kelm",
    "Lstm",
    "Member",
    "Model",
    "Reach",
    "Regressor",
    "Splitter",
    "State",
    "Vmd",
    "setting",
]
