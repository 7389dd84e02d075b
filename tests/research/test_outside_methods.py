"""The two ways for anyone's method to join a comparison."""

import json
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR

from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.runs.record import find_runs
from tests.helpers import all_metrics, code_blocks, trained, wide_table


def signal(survey, names):
    return np.nan_to_num((survey.readings(names) + 120) / 120)


def test_a_classifier_answers_as_scikit_learn_does(rooms):
    overrides = ["model._target_=sklearn.neighbors.KNeighborsClassifier", "+model.n_neighbors=1", "task=room"]
    fitted, side, test = trained(rooms, "experiment=sklearn", *overrides)
    names = fitted.model.site.access_points
    reference = KNeighborsClassifier(1).fit(signal(side.train, names), side.train.labels["room"])
    assert fitted.model.answers(test)["room"].tolist() == reference.predict(signal(test, names)).tolist()


@pytest.mark.parametrize("regressor", [Ridge, SVR])
def test_a_regressor_gives_its_own_positions(rooms, regressor):
    target = f"model._target_={regressor.__module__}.{regressor.__name__}"
    fitted, side, test = trained(rooms, "experiment=sklearn", target, "task=position")
    train, scans = (signal(survey, fitted.model.site.access_points) for survey in (side.train, test))
    expected = [regressor().fit(train, side.train.labels[axis]).predict(scans) for axis in "xy"]
    np.testing.assert_allclose(fitted.model.answers(test)[["x", "y"]].T, expected, atol=0.02)


def test_a_pipeline_from_a_config_file(cwtloc):
    Path("mine/model").mkdir(parents=True)
    steps = [{"_target_": "sklearn.preprocessing.StandardScaler"}, {"_target_": "sklearn.svm.LinearSVC"}]
    Path("mine/model/svm.yaml").write_text(json.dumps({"_target_": "sklearn.pipeline.make_pipeline", "_args_": steps}))
    cwtloc("train", "experiment=sklearn", "model=svm", "task=room", "logger=csv", "--config-dir", "mine")
    assert all_metrics("runs")[0]["room_accuracy"] > 0.7


def test_both_examples_in_the_manual_join_one_table(cwtloc, data_folder):
    Path("mine.py").write_text(code_blocks("leaderboard.md", "python")[0])
    for block in code_blocks("leaderboard.md", "sh")[1:]:
        for line in block.replace("\\\n", "").splitlines():
            program, *words = shlex.split(line, comments=True)
            if program == "python":
                runpy.run_path(*words)
            else:
                output = cwtloc(*words, *["logger=csv"] * (words[0] == "train")).out
    (case,) = cases_of(find_runs(Path("runs/leaderboard")))
    assert {pool.name for pool in case.pools} == {"My SVM", "My forest"}
    assert all(len(pool.predictions()) == 2000 and pool.mean("room_accuracy") > 0.95 for pool in case.pools)
    assert "scores best" in output


@pytest.fixture
def exported(cwtloc, rooms):
    """Exports a split of a survey on two floors. Returns its overrides, and its test scans with their truth."""
    table = wide_table(rooms).assign(floor=lambda table: np.where(table["room"] < "R3", "01", "02"))
    table.to_csv("survey.csv", index=False)

    def export(task):
        overrides = ("data=file", "data.path=survey.csv", f"task={task}")
        cwtloc("export-split", "split", *overrides)
        test = pd.read_csv("split/test.csv")
        return overrides, test.merge(table, on=list(test.columns[1:]))

    return export


def test_the_export_is_the_split_that_training_uses_and_hides_the_labels(cwtloc, exported, rooms):
    overrides, truth = exported("position")
    assert set(pd.read_csv("split/test.csv").columns) == {"scan", *rooms.heard_access_points()}
    assert not truth["room"].is_monotonic_increasing
    truth.assign(x=truth["x"] + 3, y=truth["y"] - 4)[["scan", "x", "y", "floor"]].to_csv("mine.csv", index=False)
    cwtloc("import-predictions", "mine.csv", "--name", "Off by five", "--seconds", "2", *overrides)
    cwtloc("train", "experiment=knn", "logger=csv", *overrides)
    (case,) = cases_of(find_runs(Path("runs")))
    mine, knn = sorted(case.pools, key=lambda pool: pool.name)
    assert (mine.mean("mean_error_m"), mine.mean("floor_accuracy")) == pytest.approx((5, 1))
    assert pd.read_csv("split/train.csv")["part"].eq("validation").sum() == knn.mean("n_validation")
    assert "Off by five beats knn" in cwtloc("report", "runs", "--compare", "Off", "knn").out
    assert "left as it is" in cwtloc("rescore", "runs").out


def test_predictions_as_a_spreadsheet_saves_them(cwtloc, exported):
    overrides, truth = exported("room")
    table = pd.DataFrame(
        {"Scan": truth["scan"], " Room": truth["room"].str.lower(), "floor": truth["floor"].astype(float)}
    )
    table.assign(confidence=0.75)[::-1].to_csv("mine.csv", sep=";", decimal=",", encoding="utf-8-sig")
    cwtloc("import-predictions", "mine.csv", "--name", "Mine", *overrides)
    (metrics,) = all_metrics("runs")
    assert (metrics["room_accuracy"], metrics["calibration_error"]) == (1, 0.25)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda table: table[1:], "lacks 1 of"),
        (lambda table: pd.concat([table, table[:1]]), "more than once"),
        (lambda table: table.assign(scan=table["scan"] + "0"), "does not test"),
        (lambda table: table.assign(room="attic"), "'attic' is not in the survey"),
        (lambda table: table.assign(room=None), "needs an answer"),
        (lambda table: table.assign(confidence=80), "between 0 and 1"),
        (lambda table: table.rename(columns={"room": "guess"}), "needs the columns scan, room"),
    ],
)
def test_wrong_predictions_are_refused_and_leave_nothing(refused, exported, spoil, words):
    overrides, truth = exported("room")
    spoil(truth[["scan", "room"]]).to_csv("mine.csv", index=False)
    assert words in refused("import-predictions", "mine.csv", "--name", "Mine", *overrides)
    assert not Path("runs").exists()


def test_answers_made_for_other_folds_or_in_another_unit_are_refused(cwtloc, refused):
    split = ("task=position", "split=folds")
    cwtloc("export-split", "five", *split)
    answers = pd.concat(pd.read_csv(path)[["scan"]] for path in Path("five").rglob("test.csv"))
    for name, value in (("metres", 5), ("centimetres", 500)):
        answers.assign(x=value, y=value).to_csv(f"{name}.csv", index=False)
    for other in ("split.folds=2", "split.seed=1"):
        assert "does not test" in refused("import-predictions", "metres.csv", "--name", "M", *split, other)
    assert "units of train.csv" in refused("import-predictions", "centimetres.csv", "--name", "M", *split)
    assert "225 test scans" in cwtloc("import-predictions", "metres.csv", "--name", "M", *split).out


def test_a_classifier_without_probabilities_is_about_as_sure_as_it_is_right(cwtloc):
    cwtloc("train", "experiment=sklearn", "model._target_=sklearn.linear_model.RidgeClassifier", "logger=csv")
    (metrics,) = all_metrics("runs")
    assert metrics["point_accuracy"] < 0.85 and metrics["calibration_error"] < 0.15


def test_an_export_overwrites_nothing(refused):
    Path("train.csv").write_text("my own survey")
    assert "another folder" in refused("export-split", ".", "task=room")
    assert [path.read_text() for path in Path().glob("*.csv")] == ["my own survey"]
