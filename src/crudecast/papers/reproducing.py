"""``reproduce``: what becomes of a paper's tables."""

from collections.abc import Sequence

import pandas as pd

from crudecast.api.requests import ReproduceRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.errors import InputError
from crudecast.evaluation.hindsight import LABEL
from crudecast.papers import dmkl, logistic, mxcrv
from crudecast.papers.common import HINDSIGHT, Study
from crudecast.report.document import Block
from crudecast.views.view import View

_PAPERS = {"mxcrv": mxcrv, "dmkl": dmkl, "logistic": logistic}


class _AsPrinted(View):
    def answer(self) -> str:
        return self.result.claims

    def blocks(self) -> Sequence[Block]:
        return self.result.exhibits


class Reproduction(Result):
    """The columns ``market, protocol, model, step, metric, value, paper``, with the exhibits."""

    view = _AsPrinted

    claims: str
    exhibits: Sequence[Block]


def run_reproduce(run: Run[ReproduceRequest]) -> Reproduction:
    """Replicate a paper's tables and figures, with the published numbers beside ours.

    The files in ``data`` are named as docs/papers.md lists; by default the named sources are used.

    Example:
        >>> crudecast.reproduce("dmkl", data="prices").save("dmkl.csv")  # doctest: +SKIP
    """
    study, paper = Study(run), _PAPERS[run.request.paper]
    paper.rebuild_paper(study)
    if not study.figures:
        raise InputError(f"None of the paper's prices can be had. {' '.join(run.notes)}")
    frame = pd.concat(study.figures, ignore_index=True)
    label = LABEL if (frame["protocol"] == HINDSIGHT).any() else ""
    shown = {"claims": study.answer, "exhibits": study.blocks}
    return run.result(Reproduction, paper.TITLE, frame=frame, label=label, **shown)


reproduce = verb(ReproduceRequest, run_reproduce)
