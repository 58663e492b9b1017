import numpy as np
import pytest
import statsmodels.api as sm

from crudecast.forecasters.point.evidence import Cases, Evidence

ROWS, STEPS = 120, 3


def cases():
    rng = np.random.default_rng(0)
    moves, base = rng.normal(size=(2, ROWS))
    close, typical = 70 + moves.cumsum(), rng.uniform(2, 3, ROWS)
    forecasts = close[:, None] + rng.normal(size=(ROWS, STEPS)).cumsum(axis=1)
    forecasts[:15] = np.nan
    return Cases([forecasts], close, base, np.array([0.5, 0.8, 0.9]), moves, typical)


@pytest.mark.parametrize("half_life", [np.inf, 10])
@pytest.mark.parametrize("step", range(STEPS))
def test_the_slope_and_its_error_are_statsmodels(step, half_life):
    seen, rows = cases(), np.arange(15, ROWS - 1 - step)
    allowed = seen.base[rows] * np.diff(seen.shares, prepend=0)[step]
    forecast = np.diff(seen.forecasts[0], prepend=seen.close[:, None])[rows, step]
    f, o = (np.array([forecast, seen.moves[rows + step + 1]]) - allowed) / seen.typical[rows]
    oracle = sm.WLS(o, f, 0.5 ** ((ROWS - rows) / half_life)).fit(cov_type="HC0")
    found = Evidence.of(seen, 0, ROWS, half_life)
    assert [each[0, step] for each in found.slope()] == pytest.approx([*oracle.params, *oracle.bse])
    assert found.cases[0, step] == len(rows)


def test_the_evidence_of_two_stretches_adds_up():
    seen = cases()
    newest = seen._replace(typical=seen.typical[70:])
    both = np.add(Evidence.of(seen, 0, 80), Evidence.of(newest, 80, ROWS))
    assert both == pytest.approx(np.array(Evidence.of(seen, 0, ROWS)))
