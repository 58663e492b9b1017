import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from crudecast.engine.packing import packed, unpacked
from crudecast.forecasters.point.decompositions import Tuning
from crudecast.forecasters.point.member import MemberFit


@dataclass
class Foreign:
    size: int = 0


def test_a_tree_of_fits_comes_back_through_json():
    learnt = {"layers": [np.eye(2, dtype=np.float32), None], "dated": np.datetime64("2021-01-15")}
    tuning = Tuning({"modes": 4, "array": "a word"}, [0.5, 0.1], True)
    sizes = {"input_size": np.arange(3.0), "target_size": np.empty((0, 2))}
    fit, arrays = MemberFit(tuning=tuning, learnt=learnt, notes=["a note"], **sizes), {}
    layout = json.loads(json.dumps(packed(fit, arrays)))
    found = unpacked(layout, {name: np.asarray(each) for name, each in arrays.items()})
    assert type(found) is MemberFit
    assert found.tuning == tuning
    assert found.learnt["layers"][0].dtype == np.float32
    np.testing.assert_equal(vars(found), vars(fit))


@pytest.mark.parametrize(
    "name",
    [[__name__, "Foreign"], ["builtins", "dict"], ["crudecast.engine.packing", "packed"]],
    ids=lambda name: name[1],
)
def test_only_the_packages_own_dataclasses_are_built(name):
    with pytest.raises(ValueError, match="is no fitted state"):
        unpacked({"items": {}, "class": name}, {})


def test_nothing_is_imported():
    with pytest.raises(KeyError):
        unpacked({"items": {}, "class": ["this", "s"]}, {})
    assert "this" not in sys.modules
