import pytest

from crudecast.api.requests import ForecastRequest
from crudecast.errors import InputError
from crudecast.forecasters.events.buckets import Buckets
from crudecast.options import numbers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,000", [1000]),
        ("1,000, 12,000,000", [1000, 12e6]),
        ("80,100", [80, 100]),
        ("950,990", [950, 990]),
        ("80, 5", [80, 5]),
        ("2.45,100", [2.45, 100]),
        ("-5,0,5", [-5, 0, 5]),
        ("0,20", [0, 20]),
    ],
)
def test_commas_with_one_sane_reading(text, expected):
    assert numbers(50)(text, "--above") == tuple(expected)


@pytest.mark.parametrize(
    "text",
    ["1,200", "1,000,1,200", "1,050.5", "1,200.50", "80,5", "80,05", "2,45", "0,5", "-1,500"],
)
def test_a_comma_that_may_be_inside_a_number_is_refused(text):
    with pytest.raises(InputError, match="thousands or decimals"):
        numbers(50)(text, "--above")


def test_levels_and_buckets_are_read_the_same_way():
    def levels_of(text):
        return ForecastRequest("sample", level=text)

    assert Buckets.parse("1,000").edges == (1000,)
    assert Buckets.parse("1,10,100").edges == (1, 10, 100)
    for read, text in ((Buckets.parse, "1,500"), (levels_of, "97,5")):
        with pytest.raises(InputError, match="thousands or decimals"):
            read(text)
