import pickle

import pandas as pd
import pytest

import crudecast
from crudecast.errors import InputError
from crudecast.redaction import redacted
from tests.markets import walk_prices


@pytest.mark.parametrize("password", ["secret", "a@secret", "a/secret", "a#b?secret", "a secret"])
@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.1:81", "[::1]:81"])
def test_an_address_loses_its_login_and_query(password, host):
    error = InputError(f"No 'https://me:{password}@{host}/p.csv?to=a@b&key=secret'. Try again.")
    assert str(pickle.loads(pickle.dumps(error))) == f"No 'https://{host}/p.csv'. Try again."


@pytest.mark.parametrize(
    "text",
    [
        "Could not download http://host:81/a@b.csv#close: try --hedge 0.5@80.",
        "No answer from tcp://host:8786. Did you mean a@b?",
        "Could not download http://host: try a@b.",
        "C:/prices@home/what?.csv, fred:DCOILWTICO",
    ],
)
def test_other_text_is_left_alone(text):
    assert redacted(text) == text


def test_escape_codes_reach_neither_notes_nor_errors():
    name = "\x1b]0;title\x07\x9b31m"
    rows = walk_prices().rename_axis("ds").rename("y").reset_index()
    frame = pd.concat([rows.assign(unique_id=each) for each in ("a", name, name)])
    notes = "".join(crudecast.data(frame).notes)
    with pytest.raises(InputError, match="title") as refusal:
        crudecast.risk(frame, position=1)
    assert "title" in notes
    assert (notes + str(refusal.value)).isprintable()
