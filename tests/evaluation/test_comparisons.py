import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from crudecast.scores.significance import holm


@given(st.lists(st.floats(0, 0.2) | st.sampled_from([np.nan, 0.01, 1]), max_size=12))
def test_verdicts_adjust_as_statsmodels_does(pvalues):
    pvalues = np.array(pvalues, float)
    expected, tried = pvalues.copy(), ~np.isnan(pvalues)
    if tried.any():
        expected[tried] = multipletests(pvalues[tried], method="holm")[1]
    np.testing.assert_allclose(holm(pvalues), expected)
