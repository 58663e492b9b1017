import pytest

from crudecast.errors import InputError
from crudecast.feeds.options import Reading
from crudecast.feeds.quotes import read_series


@pytest.fixture
def read(write, bars):
    def read(file="prices", heading="close", level=75, **options):
        frame = bars[["date"]].assign(**{heading: (bars["close"] * level / 75).round(4)})
        return read_series(write(frame, f"{file}.csv"), Reading(**options))[0]

    return read


@pytest.mark.parametrize("place", ["file", "heading"])
@pytest.mark.parametrize(
    ("label", "market", "rank"),
    [
        *((label, "wti", 1) for label in ("CL=F", "CL_F", "CL=F (1)", "CLc1", "NYMEX_CL1!, 1D")),
        ("CO1 Comdty", "brent", 1),
        ("LCOc12", "brent", 12),
        ("HO2", "ulsd", 2),
        ("NG1!", "natgas", 1),
        ("RCLC3", "wti", 3),
        *((label, None, 1) for label in ("B1", "G1", "co2", "CO2", "close1", "m1", "m2", "GC=F")),
        *((label, None, 1) for label in ("CL1-CL2", "CL=F vs BZ=F", "wti", "ho1", "cocoa")),
    ],
)
def test_only_a_plain_ticker_gives_a_market(read, place, label, market, rank):
    quotes = read(**{place: label})
    assert (quotes.calendar.market, quotes.rank) == (market, rank)
    assert (quotes.quote, quotes.calendar.spot) == ("front" if market else None, False)
    assert any(repr(label) in note for note in quotes.notes) == bool(market)


def test_yfinance_has_its_ticker_in_a_row(write):
    head = "Price,Close,Volume\nTicker,HO=F,HO=F\nDate,,\n"
    (quotes,) = read_series(write(f"{head}2024-01-02,2.5,9\n2024-01-03,2.6,9\n"))
    assert (quotes.calendar.market, quotes.unit) == ("ulsd", "USD/gallon")


def test_a_heading_gives_the_rank_once_the_market_is_known(read):
    assert read(heading="m2", market="wti").rank == 2
    assert read(heading="Contract 3", market="brent").rank == 3
    assert read("CL=F", "m2").rank == 2
    assert read("CL=F", "Dubai").calendar.market is None


def test_what_never_rolls(read):
    single = read("CLU24")
    assert (single.calendar.market, single.calendar.spot) == ("wti", True)
    assert "single WTI contract" in single.notes[0]
    assert read("CL=F", quote="spot").calendar.spot
    assert read(market="wti", quote="average").calendar.spot


@pytest.mark.parametrize(
    ("given", "unit", "note"),
    [
        ({"market": "wti"}, "USD/barrel", ""),
        ({"market": "ulsd", "level": 2.5}, "USD/gallon", ""),
        ({"market": "ulsd", "level": 250}, "", "--unit"),
        ({"heading": "HO1 Comdty", "level": 250}, "USc/gallon", "cents"),
        ({"market": "ulsd", "unit": "eur/l"}, "EUR/litre", ""),
        ({"heading": "Jet (U.S. Dollars per Metric Ton)", "market": "ulsd"}, "USD/tonne", ""),
        ({}, "", ""),
    ],
)
def test_the_unit_is_the_options_the_sources_or_the_markets(read, given, unit, note):
    quotes = read(**given)
    assert quotes.unit == unit
    assert note in " ".join(quotes.notes) if note else not quotes.notes


def test_contradictions_are_refused(read, write):
    with pytest.raises(InputError, match="ticker of wti, not of brent"):
        read("CL=F", market="brent")
    with pytest.raises(InputError, match="Add --market"):
        read(quote="front")
    for option, value in (("market", "brent"), ("quote", "front"), ("unit", "USD/gallon")):
        with pytest.raises(InputError, match=f"not {value}. Leave --{option} out"):
            read_series("sample", Reading(**{option: value}))


def test_a_name_is_for_one_series(read, write):
    assert read(name="Our crude").name == "Our crude"
    path = write("unique_id,ds,y\na,2024-01-02,1\nb,2024-01-02,2\n")
    assert read_series(path, Reading(name="x", column="b"))[0].name == "x"
    with pytest.raises(InputError, match="--name names one series, and the source holds 2"):
        read_series(path, Reading(name="x"))
