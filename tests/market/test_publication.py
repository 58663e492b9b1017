import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from crudecast.market.publication import EIA_PRICES, EIA_WEEKLY, FED_RATES, PUMP_PRICES

# The week's Friday, then the day of its report.
RELEASES = {
    "the holiday schedule of 2025 and 2026": """
        2024-12-27 2025-01-02  2025-01-17 2025-01-23  2025-02-14 2025-02-20  2025-05-23 2025-05-29
        2025-08-29 2025-09-04  2025-10-10 2025-10-16  2025-11-07 2025-11-13  2025-12-19 2025-12-29
        2026-01-16 2026-01-22  2026-02-13 2026-02-19  2026-05-22 2026-05-28  2026-09-04 2026-09-10
        2026-10-09 2026-10-15  2026-11-06 2026-11-12""",
    "the holiday schedule of 2016 and 2017": """
        2016-01-15 2016-01-21  2016-02-12 2016-02-18  2016-05-27 2016-06-02  2016-07-01 2016-07-07
        2016-09-02 2016-09-08  2016-10-07 2016-10-13  2016-12-23 2016-12-29  2016-12-30 2017-01-05
        2017-01-13 2017-01-19  2017-02-17 2017-02-23  2017-05-26 2017-06-01  2017-06-30 2017-07-06
        2017-09-01 2017-09-07  2017-10-06 2017-10-12  2017-12-22 2017-12-28  2017-12-29 2018-01-04
        """,
    "the archive of 2012 and 2013": """
        2011-12-30 2012-01-05  2012-01-13 2012-01-19  2012-02-17 2012-02-23  2012-05-25 2012-05-31
        2012-06-29 2012-07-05  2012-08-31 2012-09-06  2012-10-05 2012-10-11  2012-10-26 2012-11-01
        2012-11-09 2012-11-15  2012-12-21 2012-12-28  2012-12-28 2013-01-04  2013-01-18 2013-01-24
        2013-02-15 2013-02-21  2013-05-24 2013-05-30  2013-08-30 2013-09-05  2013-10-11 2013-10-21
        2013-11-08 2013-11-14  2013-12-20 2013-12-27""",
}


def known(rule, *days):
    return rule.known_on(np.array(days, "M8[D]")).astype(str).tolist()


@pytest.mark.parametrize("source", RELEASES)
def test_the_report_comes_on_wednesday_except_as_the_eia_lists(source):
    words = RELEASES[source].split()
    late = dict(zip(words[::2], words[1::2], strict=True))
    fridays = pd.date_range(min(late), max(late), freq="W-FRI")
    expected = [late.get(f"{day:%F}", f"{day + pd.Timedelta(days=5):%F}") for day in fridays]
    assert known(EIA_WEEKLY, *fridays) == expected
    assert known(EIA_PRICES, *(fridays + pd.Timedelta(days=3))) == expected


def test_a_report_that_was_skipped_comes_with_the_next():
    weeks = "2022-06-17", "2022-06-24", "2023-11-03", "2023-11-10"
    assert known(EIA_WEEKLY, *weeks) == ["2022-06-29"] * 2 + ["2023-11-15"] * 2


@pytest.mark.parametrize("rule", [EIA_PRICES, EIA_WEEKLY, FED_RATES, PUMP_PRICES])
def test_no_value_is_known_before_its_lag_or_before_an_earlier_one(rule):
    days = pd.date_range("1986-01-01", "2040-12-31").to_numpy("M8[D]")
    published = rule.known_on(days)
    assert (published - days).astype(int).min() == rule.lag
    assert np.diff(published).astype(int).min() == 0


def test_holidays_do_not_depend_on_the_users_language():
    code = (
        "import numpy as np; from crudecast.market.calendars import business_days as days;"
        "span = np.datetime64('2005'), np.datetime64('2029');"
        "print(*(days(each, *span).holidays.tolist() for each in 'IFEU XNYS US England'.split()))"
    )

    def holidays_in(language):
        words, environment = [sys.executable, "-c", code], os.environ | {"LANGUAGE": language}
        return subprocess.run(words, env=environment, capture_output=True, check=True).stdout

    assert holidays_in("th") == holidays_in("en")
