"""A side file's unused columns are named beside the money that they might have changed."""

import crudecast
from tests.markets import QUIET
from tests.views.test_market_note import BOOK, CONTRACTS, PRICES, VOLUMES, unfolded


def test_beside_the_bill():
    hedges = VOLUMES.assign(type="swap", strike=PRICES.iloc[-1], bank="Acme")
    files = {"volumes": VOLUMES.assign(site="Hull"), "hedges": hedges}
    page = crudecast.outlook(PRICES, model="no-change", **files, **QUIET).document(detailed=True)
    assert "Volumes: Did not use 1 column: 'site'." in unfolded(page)
    assert "Hedges: Did not use 1 column: 'bank'." in unfolded(page)
    assert not any("Did not use" in note for note in page.notes)


def test_beside_the_risk():
    book = BOOK.assign(trader="Ann")
    page = crudecast.risk(book=book, curve={"wti": CONTRACTS}, **QUIET).document(detailed=True)
    assert "Book: Did not use 1 column: 'trader'." in unfolded(page)
