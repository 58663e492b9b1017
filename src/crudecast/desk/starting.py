"""``init``: a first desk, which runs offline."""

import os
import shlex
from pathlib import Path

import pandas as pd

from crudecast.api.requests import InitRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.desk.project import FILE_NAME, project_path
from crudecast.errors import InputError
from crudecast.views.ledger import NewDeskView

_HOLDS = {
    FILE_NAME: "what the desk asks",
    "volumes.csv": "the fuel to buy, made up",
    "hedges.csv": "its hedges, made up",
}


class NewDesk(Result):
    """Each ``file`` that was written, and what it ``holds``."""

    view = NewDeskView

    next_command: str


def run_init(run: Run[InitRequest]) -> NewDesk:
    """Write a commented project file, with the volumes and hedges that it names.

    It writes nothing if any of them is there already.
    """
    path = project_path(run.request.project)
    files = {name: path if name == FILE_NAME else path.with_name(name) for name in _HOLDS}
    for file in filter(os.path.lexists, files.values()):
        raise InputError(
            f"{file} is there already, and init overwrites nothing. Give it another folder."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for name, file in files.items():
            with file.open("xb") as new:
                new.write((Path(__file__).with_name("starter") / name).read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot write in {path.parent}: {error.strerror}. Give init another folder."
        ) from None
    frame = pd.DataFrame({"file": map(str, files.values()), "holds": _HOLDS.values()})
    command = shlex.join(["crudecast", "run", *([] if path == Path(FILE_NAME) else [str(path)])])
    return run.result(NewDesk, "A new desk", frame=frame, next_command=command)


init = verb(InitRequest, run_init)
