"""The model protocol, which is exported here; the walk, the cache and the executors."""

from crudecast.engine.forecasts import Forecast, Point, Probabilities, Quantiles, Scenarios
from crudecast.engine.model import Fit, Job, Model, Reach
from crudecast.engine.record import Record
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.settings import setting
