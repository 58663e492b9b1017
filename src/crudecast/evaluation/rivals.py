"""Our monthly averages against someone else's, on the rows that both forecast."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.evaluation.outlooks import RIVALS
from crudecast.evaluation.tracks import NOT_FORECASTS, months_ahead
from crudecast.scores.significance import diebold_mariano
from crudecast.scores.undefined import ratio

POOLED = "all"
_STRETCHES = ((0, 3), (4, 12), (13, 24))
_HEADINGS = (*NOT_FORECASTS, *RIVALS, "index", "centre", "month", "months", "n", "p", "outlook")
_PLAIN = re.compile(r"[^\W\d_][\w .-]{0,39}")
_BAND = re.compile(r"(^|-)(lo|hi|in)-")


@dataclass(frozen=True)
class Rival:
    """Someone else's forecast in an outlook's table.

    Attributes:
        name: Its column.
        issued: The day of the newest issue that is used, or None if the file does not say.
    """

    name: str
    issued: pd.Timestamp | None


def rival_name(file: str, model: str) -> str:
    """Name a rival after its file, unless that could pass for another column or for a formula.

    Examples:
        >>> rival_name("steo", "auto"), rival_name("curve", "auto")
        ('steo', 'theirs')
    """
    return next(
        name
        for name in (file, "theirs", "rival")
        if _PLAIN.fullmatch(name)
        and not _BAND.search(name)
        and name.lower() not in (*_HEADINGS, model.lower(), "futures curve", "last close")
    )


def comparison(table: pd.DataFrame, model: str, rival: str) -> pd.DataFrame:
    """Give ``months, n, ratio, p``: our squared error over the rival's, and its test.

    There is a row for each number of months ahead, then for stretches of them, then for all.
    """
    rows = table.dropna(subset="y")
    ahead = months_ahead(rows)
    groups = {str(step): rows[ahead == step] for step in np.unique(ahead)}
    for first, last in _STRETCHES:
        steps = ahead[ahead.between(first, last)]
        if 1 < steps.nunique() < ahead.nunique():
            groups[f"{steps.min()}-{steps.max()}"] = rows.loc[steps.index]
    if len(rows):
        groups[POOLED] = rows
    scores = [(label, len(each), *_contest(each, model, rival)) for label, each in groups.items()]
    return pd.DataFrame(scores, columns=["months", "n", "ratio", "p"])


def _contest(rows: pd.DataFrame, model: str, rival: str) -> tuple[float, float]:
    """An issue's months are one observation, which overlaps every issue made before they end."""
    losses = (rows[[model, rival]].sub(rows["y"], axis=0) ** 2).groupby(rows["cutoff"]).sum()
    ends = rows.groupby("cutoff")["ds"].max()
    spans = ends.index.searchsorted(ends.to_numpy()) - np.arange(len(ends))
    ours, theirs = losses.to_numpy().T
    return ratio(ours.sum(), theirs.sum()), diebold_mariano(ours, theirs, spans).pvalue
