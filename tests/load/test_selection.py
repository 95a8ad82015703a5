import os

import pytest

from fitsheet.config import make_config
from fitsheet.errors import DataError
from fitsheet.load import load
from fitsheet.load.rows import observations
from fitsheet.load.sources.files import local_files
from fitsheet.load.sources.selection import chosen_names, listing_root
from loading import loaded, text

XY = {"y": "y", "x": "x"}
TREE = [
    "in/000000_0", "in/_2023.csv", "in/_SUCCESS", "in/README.txt", "in/b.dat", "in/presales.csv", "in/sales.csv",
    "in/sales.csv.part", "in/~$sales.csv", "in/.sales.csv", "in/q10/sales.csv", "in/q2/sales.csv", "in/_k=1/sales.csv",
    "in/_temporary/0/sales.csv", "in/out/.fitsheet/lock", "in/out/latest/sales.csv", "in/copy/runs/1/run.json",
    "in/copy/runs/1/sales.csv",
]  # fmt: skip
CHOSEN = {
    "in/": "000000_0 _k=1/sales.csv b.dat presales.csv q2/sales.csv q10/sales.csv sales.csv",
    "in/*": "000000_0 b.dat presales.csv sales.csv",
    "in/*.csv": "_2023.csv presales.csv sales.csv",
    "in/**/sales.csv": "_k=1/sales.csv q2/sales.csv q10/sales.csv sales.csv",
    "i?/q?/sales.csv": "q2/sales.csv",
    "in/q[0-1]*/*.csv": "q10/sales.csv",
    "in/_temp*/*/*.csv": "_temporary/0/sales.csv",
    "in/*/latest/*.csv": "out/latest/sales.csv",
}


def plant(folder, names):
    for index, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text("x,y", f"{index},1"))


@pytest.mark.parametrize("pattern", CHOSEN)
def test_a_disk_and_a_list_of_keys_give_the_same_files(tmp_path, pattern):
    plant(tmp_path, TREE)
    (tmp_path / "in/q2/loop").symlink_to(tmp_path / "in")
    expected = [f"in/{name}" for name in CHOSEN[pattern].split()]
    keys = [name for name in TREE if name.startswith(listing_root(pattern))]
    assert chosen_names(pattern, keys, "path").taken == expected
    assert [file.name for file in local_files(pattern, tmp_path, "path")] == expected


def test_a_folder_lists_what_it_passed_over_and_refuses_what_it_cannot_read(tmp_path):
    plant(tmp_path, ["in/a.csv", "in/notes.md", "in/a.csv.bak"])
    assert "Passed over as not data: in/a.csv.bak, in/notes.md." in loaded(tmp_path, {"path": "in"}, XY).notes
    (tmp_path / "in/b.orc").write_bytes(b"ORC" + bytes(range(8)) * 50)
    with pytest.raises(DataError, match=r"in/b\.orc"):
        loaded(tmp_path, {"path": "in"}, XY)


@pytest.mark.parametrize("path", ["lake", "lake/t", "lake/t/data", "lake/t/data/*.parquet", "**/*.parquet"])
@pytest.mark.parametrize(
    ("kind", "log"),
    [("Delta", "_delta_log/0.json"), ("Hudi", ".hoodie/hoodie.properties"), ("Iceberg", "metadata/v1.metadata.json")],
)
def test_a_table_formats_folder_is_refused(tmp_path, kind, log, path):
    plant(tmp_path, [f"lake/t/{log}", "lake/t/data/old.parquet", "lake/plain.csv"])
    with pytest.raises(DataError, match=f"lake/t/ is a table in {kind} format"):
        loaded(tmp_path, {"path": path}, XY)
    assert loaded(tmp_path, {"path": "**/*.csv"}, XY).rows.height == 1


def rewrite(path):
    before = path.stat()
    path.write_text(path.read_text().replace(",2", ",3"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def append(path):
    with path.open("a") as file:
        file.write("1,")


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("change", [rewrite, append, os.remove])
@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_file_that_changes_during_the_run_is_refused(tmp_path, monkeypatch, name, change):
    monkeypatch.setattr(observations, "SMALLEST_BATCH", 1)
    for file in ("a.csv", "b.csv"):
        (tmp_path / file).write_text(text("x,y", [f"{n},2" for n in range(5000)]))

    class Meddler(list):
        def append(self, chunk):
            if not self:
                change(tmp_path / name)
            super().append(chunk)

    config = make_config({"data": {"path": "*.csv"}, "model": XY}, tmp_path)
    with pytest.raises(DataError, match=f"{name} changed while it was being read"):
        load(config, Meddler(), scratch=tmp_path, memory=1 << 30, threads=1)


def test_a_column_with_no_name_goes_by_its_place(read):
    content = text("Title", ",sales,", "2020,5,1", "2021,7,2")
    assert read(content, {"y": "sales", "x": "unnamed_1"}).rows["x_0"].to_list() == [2020, 2021]
    assert read(content, {"y": "sales", "x": "unnamed_1"}, where="unnamed_3 = 2").rows["x_0"].to_list() == [2021]
