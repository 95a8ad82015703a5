"""Nothing of another group is in a split report."""

import polars as pl
import pytest

from fitsheet.config import make_config
from fitsheet.run.stages import run_config
from reports import all_text

FORMATS = ("html", "pdf", "xlsx")


def table(name, outlier):
    rows = [f"{name},{x},{100 + 2 * x + x * 7 % 5 + (outlier if x == 20 else 0)},{name}-{x},a" for x in range(1, 41)]
    return "\n".join(["region,x,y,order,note", *rows, ""])


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The second run, in which Zebulon has every kind of trouble and its file holds one of Alpha's outliers."""
    folder = tmp_path_factory.mktemp("split")
    settings = {
        "data": {"path": "*.csv", "where": "region <> 'Zebulon East'"},
        "model": {"y": "y", "x": "x", "by": "region", "id": "order"},
        "exclude": [{"rows": [{"order": "Zebulon-3"}, {"order": "Zebulon-99"}], "reason": "Zebulon's audit"}],
        "acknowledge": [{"rows": {"order": "Zebulon-20"}, "note": "Zebulon's bulk order"}],
        "execution": {"workers": 1},
    }
    for name in ("Alpha", "Zebulon", "Zebulon West"):
        (folder / f"{name}.csv").write_text(table(name, 90))
    run_config(make_config(settings | {"report": {"formats": []}}, folder), folder / "out")
    (folder / "Zebulon West.csv").unlink()
    troubles = [
        "Zebulon,41,182",
        "ZEBULON,42,987654,Zebulon-1,a",
        "Alpha,15,400,Alpha-41,a",
        "Zebulon,43,,Zebulon-43,a",
    ]
    (folder / "Zebulon.csv").write_text(table("Zebulon", 150) + "\n".join([*troubles, ""]))
    report = {"formats": FORMATS, "split_by": "region"}
    return run_config(make_config(settings | {"report": report}, folder), folder / "out").folder


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_format_holds_anything_of_another_group(published, suffix):
    own, whole = (all_text(published / f"{name}.{suffix}") for name in ("split/Alpha", "report"))
    assert "Zebulon.csv" in whole
    assert [text for text in ("zebulon", "987654", "987,654") if text in own.lower()] == []
    assert "Alpha.csv" in own and "input file 2" in own
    assert "has a warning about the input" in " ".join(own.split())


def test_the_tables_keep_every_files_name(published):
    assert set(pl.read_parquet(published / "rows.parquet")["source_file"]) == {"Alpha.csv", "Zebulon.csv"}
