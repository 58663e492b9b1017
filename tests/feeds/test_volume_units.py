import numpy as np
import pytest

from crudecast.errors import InputError
from crudecast.feeds.options import Reading
from crudecast.feeds.volumes import read_volumes
from crudecast.market.calendars import Calendar
from crudecast.market.history import History


def priced(unit, market=None, density=None):
    dates = np.array(["2024-06-14"], "M8[s]")
    return History(
        "p", dates, {"close": np.ones(1)}, Calendar(market=market), unit, barrels_a_tonne=density
    )


@pytest.mark.parametrize(
    ("text", "prices", "expected"),
    [
        ("volume\n2024-07,100 bbl\n2024-08,5gal", priced("USD/gallon"), [4200, 5]),
        ("volume\n2024-07,100 bbl\n2024-08,5", priced("USc/gallon"), [4200, 210]),
        ("Volume (gallons)\n2024-07,84", priced("USD/barrel"), [2]),
        ("litres\n2024-07,1589.873", priced("USD/barrel"), [10]),
        ("volume,unit\n2024-07,2,tonnes\n2024-08,2,bbl", priced("USD/barrel", "ulsd"), [14.9, 2]),
        ("volume\n2024-07,745 bbl", priced("USD/tonne", "gasoil"), [100]),
        ("volume\n2024-07,1 mt", priced("USD/gallon", "ulsd", 7.89), [7.89 * 42]),
    ],
)
def test_volumes_convert_to_the_prices_measure(write, text, prices, expected):
    volumes = read_volumes(write(f"month,{text}\n"), Reading(), prices)
    assert volumes.tolist() == pytest.approx(expected)
    assert [note.split()[0] for note in volumes.attrs["notes"]] == ["Converted"]


@pytest.mark.parametrize(
    ("text", "prices", "message"),
    [
        ("volume\n2024-07,4 bbl", priced(""), "Give it with --unit, as in USD/barrel"),
        ("volume\n2024-07,4 t", priced("USD/barrel"), "--market for the fuel's density"),
        ("volume\n2024-07,4 bbl", priced("USD/MMBtu", "natgas"), "quantities in MMBtus"),
        ("volume,unit\n2024-07,4,drums", priced("USD/barrel"), "line 2: the quantity is in drums"),
        ("volume,unit\n2024-07,4 bbl,gal", priced("USD/barrel"), "barrel and gallon"),
        ("volume\n2024-07,4 bbl\n2024-08,4 gal\n2024-09,4", priced("USD/barrel"), "line 4"),
        ("volume (thousand barrels)\n2024-07,4", priced("USD/barrel"), "'thousand'"),
        ("volume bbl/day\n2024-07,4", priced("USD/barrel"), "'/day'"),
    ],
)
def test_volumes_that_do_not_convert_are_refused(write, text, prices, message):
    with pytest.raises(InputError, match=message):
        read_volumes(write(f"month,{text}\n"), Reading(), prices)
