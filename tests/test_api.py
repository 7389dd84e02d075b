import json
from pathlib import Path

import hydra
import pandas as pd
import pytest

import cwtloc as package
from cwtloc.errors import UserError
from tests.helpers import code_blocks, heard, wide_table


def test_python_and_the_commands_give_the_same_model_and_scores(cwtloc, rooms):
    table = wide_table(rooms).rename(columns={"room": "Zimmer"})
    table.to_csv("survey.csv", index=False)
    cwtloc("fit", "survey.csv", "-o", "command.onnx", "--quick", "--column", "Zimmer=room")
    locator = package.fit(table, "python.onnx", quick=True, columns={"Zimmer": "room"})
    assert Path("python.onnx").read_bytes() == Path("command.onnx").read_bytes()
    printed = json.loads(cwtloc("evaluate", "command.onnx", "survey.csv", "--json", "--column", "Zimmer=room").out)
    assert package.evaluate(locator, package.read(table, columns={"Zimmer": "room"}), rooms=True) == printed


def test_a_fix_has_a_probability_for_every_place(rooms):
    locator = package.fit(rooms, quick=True)
    fix = locator.locate(heard(rooms, 0))
    by_room = pd.Series(fix.probabilities).groupby(locator.places.table["room"]).sum()
    assert (by_room.idxmax(), by_room.sum()) == (fix.room, pytest.approx(1))


def test_train_takes_dataframes_and_resumes(cwtloc, rooms):
    table = wide_table(rooms)
    first, again = (
        package.train("experiment=knn", "logger=csv", survey=table[:150], test=table[150:]) for _ in range(2)
    )
    assert (first.metrics["n_train"], len(first.predictions)) == (150, 75)
    assert (first.folder, first.record) == (again.folder, again.record)
    assert package.train("experiment=knn", "logger=csv", survey=table[:140], test=table[150:]).folder != first.folder


def test_show_takes_the_notes_too(rooms, caplog, capsys):
    lines = []
    package.fit(wide_table(rooms).assign(weather="fine"), quick=True, show=lines.append)
    assert {"Ignored columns: weather.", "Read 225 scans of 31 access points.", "Used the matcher alone."} <= set(lines)
    assert (caplog.text, *capsys.readouterr()) == ("", "", "")


def test_a_program_that_uses_hydra_itself_keeps_its_own_config(cwtloc, rooms, tmp_path):
    (tmp_path / "own.yaml").write_text("colour: red")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert package.fit(rooms, quick=True).rooms
        assert package.train("experiment=knn", "logger=none", survey=rooms).metrics["n_test"]
        assert hydra.compose("own") == {"colour": "red"}


def test_train_and_the_command_share_a_run(cwtloc):
    package.train("experiment=matcher", "task=room", "logger=csv")
    assert "Finished earlier" in cwtloc("train", "experiment=matcher", "task=room", "logger=csv").out


def test_without_torch_fit_gives_the_same_model(rooms, monkeypatch):
    full = package.fit(rooms)
    monkeypatch.setattr("cwtloc.install.TRAINING_MODULES", ("a_missing_module",))
    assert package.fit(rooms).content == package.fit(rooms, overrides=["seed=0"]).content == full.content
    for refused in (package.train, lambda: package.fit(rooms, overrides=["experiment=recommended"])):
        with pytest.raises(UserError, match="pip"):
            refused()


@pytest.mark.parametrize("scans", [{"a": -50}, [{"a": -50}], None])
def test_what_is_no_survey_is_refused(scans):
    with pytest.raises(UserError, match="DataFrame"):
        package.read(scans)


def test_other_slips_are_refused_in_a_sentence(rooms):
    locator, table = package.fit(rooms, quick=True), wide_table(rooms)
    for slip, words in (
        (lambda: locator.locate_all(table), "cwtloc.read"),
        (lambda: package.evaluate(table, locator), "model comes first"),
        (lambda: package.fit(table, quick=True, overrides=["matcher.weights=nowhere"]), "no matcher weights"),
        (lambda: package.fit(table, quick=True, overrides=["model=mlp"]), "matcher alone"),
    ):
        with pytest.raises(UserError, match=words):
            slip()


def test_the_docs_examples_run(cwtloc, rooms):
    wide_table(rooms).to_csv("survey.csv", index=False)
    wide_table(rooms)[::3].to_csv("later.csv", index=False)
    scope = {}
    for code in code_blocks("python.md", "python"):
        exec(code, scope)
    assert scope["metrics"]["room_accuracy"] > 0.9
    assert scope["run"].metrics["n_test"] == 75


def test_the_docs_estimator_is_fused_and_cannot_be_rescored_into_another_result(cwtloc, refused):
    Path("my_estimator.py").write_text(code_blocks("extending.md", "python")[1])
    Path("my_conf/estimators").mkdir(parents=True)
    Path("my_conf/estimators/bayes.yaml").write_text(code_blocks("extending.md", "yaml")[1])
    cwtloc("train", "experiment=matcher", "+estimators=bayes", "task=room", "logger=csv", "--config-dir", "my_conf")
    (path,) = Path("runs").rglob("metrics.json")
    before = path.read_text()
    assert json.loads(before)["room_accuracy"] > 0.85
    assert "stores no state" in refused("rescore", "runs")
    assert path.read_text() == before
