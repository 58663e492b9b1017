"""The package as users get it: built, and installed outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_wheel_is_whole_and_works_from_a_folder_that_it_cannot_write_to(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        data = ("py.typed", "papers/published.csv", "desk/schema.sql", "desk/starter/desk.toml")
        for name in (*data, "feeds/sources/samples/brent.csv.gz"):
            assert f"crudecast/{name}" in wheel.namelist()
        wheel.extractall(site)
    # Permissions do not stop root, but a file in the place of each cache folder stops anyone.
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()

    def run(*words):
        environment = os.environ | {
            "PYTHONPATH": str(site),
            "XDG_CACHE_HOME": str(tmp_path / "own"),
        }
        return subprocess.run(
            [sys.executable, *words],
            cwd=tmp_path,
            env=environment,
            check=True,
            capture_output=True,
            text=True,
        )

    assert str(site) in run("-c", "import crudecast; print(crudecast.__file__)").stdout
    command = ["-m", "crudecast", "forecast", "sample", "--no-cache", "--report", "r.html"]
    first, second = (run(*command, "--as-of", day).stderr for day in ("1990-01-05", "1991-01-04"))
    assert "Compiling" in first
    assert "Compiling" not in second
    assert "80% likely to be between" in (tmp_path / "r.html").read_text()
