import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crudecast.evaluation.comparisons import _holm
from crudecast.scores.significance import holm


@given(st.lists(st.floats(0, 0.2) | st.sampled_from([np.nan, 0.01, 1]), max_size=12))
def test_verdicts_adjust_as_statsmodels_does(pvalues):
    pvalues = np.array(pvalues, float)
    np.testing.assert_allclose(_holm(pvalues), holm(pvalues))
