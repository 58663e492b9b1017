"""Every side file gives one result, however it was saved."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from crudecast.feeds.books import read_book
from crudecast.feeds.curves import read_curve
from crudecast.feeds.event_files import read_event_calendar
from crudecast.feeds.hedges import read_hedges
from crudecast.feeds.issues import read_issues
from crudecast.feeds.options import Reading
from crudecast.feeds.volumes import read_volumes
from tests.markets import history_of, walk_prices

PRICES = history_of(walk_prices(60, end="2024-06-14"), market="wti", unit="USD/barrel")
MISSES = "".join(
    f"{day:%F},{9.5 if n == 25 else 1.5},1\n"
    for n, day in enumerate(pd.date_range("2023-01-06", periods=30, freq="7D"))
)


def volumes(path, options=Reading()):
    return read_volumes(path, options, PRICES).rename(str).to_dict()


def hedges(path):
    rows = read_hedges(path, Reading()).rows.astype({"month": str})
    return rows[["month", "index", "type", "volume", "measure", "strike"]].to_numpy().tolist()


def book(path):
    lines = read_book(path, Reading())[0]
    return [(each.market.lower(), each.contract.month, each.amount, each.measure) for each in lines]


def curve(path):
    return read_curve(path, Reading(), "wti", np.datetime64("2024-06-14")).iloc[-1].tolist()


def issues(path):
    return read_issues(path, Reading(), PRICES).rows.astype(str).to_numpy().tolist()


def events(path):
    kinds = read_event_calendar(Reading(), events=path).kinds
    return {name: kinds[name].days.astype(str).tolist() for name in list(kinds)[4:]}


def surprises(path):
    return (
        read_event_calendar(Reading(), surprises=path).kinds["surprise"].days.astype(str).tolist()
    )


FILES = {
    volumes: (
        "month,volume,site\n2024-07-31,40000 bbl,Köln\n2024-08-31,2100.5 bbl,Zürich\n",
        {"2024-07": 40000, "2024-08": 2100.5},
    ),
    hedges: (
        "month,index,type,volume,unit,strike\n2024-07-31,wti,swap,900,bbl,78.25\n"
        "2024-08-31,brent,put,-500,bbl,70.5\n",
        [
            ["2024-07", "wti", "swap", 900, "barrel", 78.25],
            ["2024-08", "brent", "put", -500, "barrel", 70.5],
        ],
    ),
    book: (
        "market,contract,quantity,unit\nwti,2024-09-01,-200.5,bbl\nbrent,2024-10-01,15,lots\n",
        [("wti", 9, -200.5, "barrel"), ("brent", 10, 15, "lot")],
    ),
    curve: ("date,m1,m2\n2024-06-13,78.62,78.26\n2024-06-14,78.45,78.05\n", [78.45, 78.05]),
    issues: (
        "issued,month,price\n2024-05-14,2024-07-31,84.5\n2024-06-13,2024-08-31,80.25\n",
        [["2024-05-14", "2024-07", "84.5", "1"], ["2024-06-13", "2024-08", "80.25", "1"]],
    ),
    events: (
        "date,kind,scheduled\n2023-07-17,grève,no\n2023-08-28,grève,yes\n",
        {"grève": ["2023-07-17", "2023-08-28"]},
    ),
    surprises: (f"week_ending,actual,consensus\n{MISSES}", ["2023-07-06"]),
}


def dated(spell):
    def respell(text):
        cells = pd.Series(text.splitlines())
        spelt = cells.str.replace(
            r"\d{4}-\d\d-\d\d", lambda m: spell(pd.Timestamp(m[0])), regex=True
        )
        return "\n".join(spelt)

    return respell


SAVED = {
    "as it is": str,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", " | "),
    "capitals": str.upper,
    "full stops": lambda text: text.replace("bbl", "bbl."),
    "full-width letters": lambda text: text.replace(",bbl", ",\uff42\uff42\uff4c"),
    "split accents": lambda text: unicodedata.normalize("NFD", text),
    "day first": dated(lambda day: f"{day:%d.%m.%Y}"),
    "month first": dated(lambda day: f"{day.month}/{day.day}/{day.year}"),
    "month names": dated(lambda day: f"{day:%d}-{day.month_name()[:3]}-{day:%y}"),
    "long dates": dated(lambda day: f'"{day.month_name()} {day.day}, {day.year}"'),
    "packed dates": dated(lambda day: f"{day:%Y%m%d}"),
    "midnights": dated(str),
    "serials": dated(lambda day: str((day - pd.Timestamp("1899-12-30")).days)),
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "titles": lambda text: f"Fuel desk\nPrepared on 2024-06-14\n\n{text}",
    "a rule under the heading": lambda text: text.replace("\n", "\n---,---\n", 1),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "western": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("read", FILES, ids=lambda read: read.__name__)
def test_a_side_file_reads_the_same_however_it_is_saved(write, read, saved):
    text, expected = FILES[read]
    assert read(write(SAVED[saved](text))) == expected


def test_a_books_totals_are_no_positions(write):
    path = write("market,contract,lots\nwti,m1,5\nwti,m2,7\nwti Total,,12\nGrand total,,12\n")
    lines, notes = read_book(path, Reading())
    assert [line.amount for line in lines] == [5, 7]
    assert notes == [f"Book: Left out the total in line {number}." for number in (4, 5)]


def test_columns_beside_events_and_surprises_are_named_as_unused(write):
    own = write("date,kind,comment\n2023-07-17,strike,Ports\n", "events.csv")
    releases = write("week,actual,consensus,prior\n" + MISSES.replace("\n", ",3\n"))
    notes = read_event_calendar(Reading(), own, releases).notes
    assert "Events: Did not use 1 column: 'comment'." in notes
    assert "Surprises: Did not use 1 column: 'prior'." in notes


@pytest.mark.parametrize("read", [volumes, curve, issues, events], ids=lambda read: read.__name__)
def test_a_list_of_columns_that_is_cut_short_says_so(write, read):
    names = ",".join(f"site {chr(97 + n // 26)}{chr(97 + n % 26)}x" for n in range(42))
    rows = "".join(f"2024-06-{day}{',70.5' * 42}\n" for day in (12, 13, 14))
    with pytest.raises(InputError, match="and 12 more"):
        read(write(f"date,{names}\n{rows}"))


def test_the_faulty_side_files_give_their_expected_values(shared):
    folder = shared / "faults" / "files"
    cases = pd.read_csv(folder / "expected.csv")
    cases = cases[cases["file"].str.match("volumes|curve|board")]
    assert len(cases) >= 9
    for case in cases.itertuples():
        if case.file.startswith("volumes"):
            options = Reading(date_format="%d/%m/%Y" if "--date-format" in case.options else None)
            assert volumes(folder / case.file, options)[case.date[:7]] == case.close, case.file
        else:
            rank = 2 if "close is m2" in case.kind else 1
            assert curve(folder / case.file)[rank - 1] == case.close, case.file
