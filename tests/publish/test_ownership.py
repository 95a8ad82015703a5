"""An output folder knows whose it is, wherever the checkout goes."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import fitsheet
from fitsheet.errors import ConfigError

MODEL = {"y": "sales", "x": "spend"}
SETTINGS = {"data": {"path": "d.csv"}, "model": MODEL, "report": {"formats": []}, "history": {"keep": 1}}


@pytest.fixture
def checkout(tmp_path, stores, monkeypatch):
    """The current folder, with two configs of one name and one content."""
    for region in ("emea", "apac"):
        folder = tmp_path / "checkout" / region
        folder.mkdir(parents=True)
        stores.write_csv(folder / "d.csv")
        (folder / "config.yaml").write_text(json.dumps(SETTINGS))
    monkeypatch.chdir(tmp_path / "checkout")
    return tmp_path / "checkout"


def follows(first, *arguments, **keywords):
    outcome = fitsheet.run_report(*arguments, **keywords)
    kept = [run.name for run in outcome.folder.parent.iterdir()]
    return (outcome.record.previous_run, kept) == (first.folder.name, [outcome.folder.name])


def test_another_config_is_refused_until_it_takes_over(checkout, job):
    first = fitsheet.run_report("emea/config.yaml")
    with pytest.raises(ConfigError, match=r"another config, .*emea/config\.yaml.*--output"):
        fitsheet.run_report("apac/config.yaml")
    assert Path("reports/config/latest").resolve() == first.folder
    assert "emea/config.yaml" in job.command("history", "apac/config.yaml").stderr
    assert follows(first, "apac/config.yaml", overrides=["history.take_over=true"])
    with pytest.raises(ConfigError, match="apac"):
        fitsheet.run_report("emea/config.yaml")


@pytest.mark.parametrize(("carry", "is_inside"), [(shutil.move, True), (shutil.copytree, True), (shutil.move, False)])
def test_a_moved_or_copied_checkout_carries_on(checkout, tmp_path, monkeypatch, carry, is_inside):
    output = None if is_inside else tmp_path / "out"
    first = fitsheet.run_report("emea/config.yaml", output)
    monkeypatch.chdir(carry(checkout, tmp_path / "elsewhere"))
    assert follows(first, "emea/config.yaml", output, overrides=["data.where=spend > 11"])
    with pytest.raises(ConfigError, match="another config"):
        fitsheet.run_report("apac/config.yaml", output)


def test_a_renamed_config_carries_on_but_a_stranger_does_not(checkout):
    first = fitsheet.run_report("emea/config.yaml", "out")
    Path("emea/config.yaml").rename("emea/sales.yaml")
    with pytest.raises(ConfigError, match="another config"):
        fitsheet.run_report("apac/config.yaml", "out", overrides=["data.where=spend > 11"])
    assert follows(first, "emea/sales.yaml", "out")


def test_a_second_clone_carries_on(checkout, tmp_path):
    author = "-c user.name=test -c user.email=test@example.com"
    for command in ("init", "add .", f"{author} commit -m Start", "clone . ../clone"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    first = fitsheet.run_report("emea/config.yaml", tmp_path / "out")
    with pytest.raises(ConfigError, match="another config"):
        fitsheet.run_report("../clone/apac/config.yaml", tmp_path / "out")
    assert follows(first, "../clone/emea/config.yaml", tmp_path / "out")


def test_a_frame_cannot_replace_a_configs_report(checkout, stores):
    fitsheet.run_report("emea/config.yaml", "out")
    with pytest.raises(ConfigError, match="another config"):
        fitsheet.analyse(stores, model=MODEL, report={"formats": []}).write("out")


def test_runs_that_name_no_config_are_pruned_only_by_one_on_the_same_input(checkout):
    def as_released(overrides):
        folder = fitsheet.run_report("emea/config.yaml", overrides=[*overrides, "history.keep=9"]).folder
        record = json.loads((folder / "run.json").read_text())
        del record["owner"], record["checksums"]
        (folder / "run.json").write_text(json.dumps(record))
        return folder

    theirs, ours = as_released(["data.path=../apac/d.csv"]), as_released([])
    assert fitsheet.run_report("emea/config.yaml").record.previous_run == ours.name
    assert (theirs.exists(), ours.exists()) == (True, False)


def test_the_runs_of_a_config_that_has_gone_are_not_its_neighbours(checkout, stores):
    stores.head(50).write_csv("apac/d.csv")
    first = fitsheet.run_report("emea/config.yaml")
    Path("emea/config.yaml").unlink()
    with pytest.raises(ConfigError, match="another config"):
        fitsheet.run_report("apac/config.yaml")
    shutil.rmtree("emea")  # Now emea may as well have been renamed.
    second, third = (fitsheet.run_report("apac/config.yaml") for _ in range(2))
    assert set(first.folder.parent.iterdir()) == {first.folder, third.folder}
    assert third.record.previous_run == second.folder.name


def test_a_moved_output_folder_carries_on(checkout, tmp_path):
    first = fitsheet.run_report("emea/config.yaml", "emea/out")
    assert follows(first, "emea/config.yaml", Path("emea/out").rename(tmp_path / "out"))
