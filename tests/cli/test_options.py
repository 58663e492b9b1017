import pytest
from typer.testing import CliRunner

from crudecast.cli.main import app
from tests.markets import walk_prices


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    walk_prices(150).rename_axis("date").to_csv("prices.csv")
    (tmp_path / "fuel.csv").write_text("month,volume\n2021-02,100\n")
    quick = "prices.csv --set members=no-change --jobs 1 --paths 1000"
    return lambda line: CliRunner().invoke(app, f"{line} {quick}".split(), catch_exceptions=False)


def test_repeated_lists_add_up(run):
    header = run("risk --above 80 --above 5 --horizon 1 --format csv").stdout.partition("\n")[0]
    assert {"end-above-80", "end-above-5"} <= set(header.split(","))
    printed = run("outlook --months 1 --volumes fuel.csv --hedge 0.5@50 --hedge 0.5@70").stdout
    assert "6,000 with 50% hedged at 50 and 50% hedged at 70" in " ".join(printed.split())


def test_a_second_value_for_any_other_option_is_refused(run):
    refused = run("outlook --months 1 --months 2")
    assert refused.exit_code == 2
    assert "--months takes one value" in refused.stderr
