"""``reproduce``: what becomes of a paper's tables."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

import pandas as pd

from crudecast.api.choices import Settings
from crudecast.api.result import Result
from crudecast.api.run import Options, Run
from crudecast.errors import InputError, unknown
from crudecast.evaluation.hindsight import LABEL
from crudecast.papers import dmkl, logistic, mxcrv
from crudecast.papers.common import HINDSIGHT, Study
from crudecast.report.document import Block

PAPERS = {"mxcrv": mxcrv, "dmkl": dmkl, "logistic": logistic}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reproduction(Result):
    """The columns ``market, protocol, model, step, metric, value, paper``."""

    study: Study

    def answer(self) -> str:
        return self.study.answer

    def blocks(self) -> list[Block]:
        return list(self.study.blocks)


def reproduce(
    paper: str,
    *,
    data: str | PathLike[str] | None = None,
    full: bool = False,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Reproduction:
    """Rebuild a paper's tables and figures, with the published numbers beside ours.

    Args:
        paper: ``mxcrv``, ``dmkl`` or ``logistic``.
        data: A folder of price files, named as docs/papers.md lists; by default the named sources.
        full: Use the first paper's own budgets. The other two always run at theirs.
    """
    run = Run("reproduce", options, paper=paper, data=data, full=full, settings=settings)
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    if data is not None and not Path(data).is_dir():
        raise InputError(f"--data {data} is not a folder. Give the folder that holds the files.")
    study = Study(run, None if data is None else Path(data), full, settings)
    PAPERS[paper].rebuild_paper(study)
    if not study.figures:
        raise InputError(f"None of the paper's prices can be had. {' '.join(run.notes)}")
    frame = pd.concat(study.figures, ignore_index=True)
    label = LABEL if (frame["protocol"] == HINDSIGHT).any() else ""
    return Reproduction(frame=frame, study=study, label=label, **run.account(PAPERS[paper].TITLE))
