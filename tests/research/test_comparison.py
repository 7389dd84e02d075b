from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cwtloc.errors import UserError
from cwtloc.report.leaderboard import leaderboard
from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.comparison.findings import compare
from cwtloc.research.runs.record import find_runs
from tests.helpers import QUICK, wide_table
from tests.made_runs import made_run, named, positions

KNN = ("experiment=knn,knn_sorensen", "task=room", "logger=csv")
ROOMS = named(list("abcdefghij"), 10)


def test_only_seeds_are_pooled(tmp_path):
    runs = [
        made_run(tmp_path / "a", ROOMS),
        made_run(tmp_path / "same seed again", ROOMS),
        made_run(tmp_path / "b", ROOMS, seed=1),
        made_run(tmp_path / "c", ROOMS, seed=2, hashes={"code": "other"}),
        made_run(tmp_path / "d", ROOMS, seed=3, hashes={"versions": {"torch": "1"}}),
        made_run(tmp_path / "e", ROOMS, seed=4, hashes={"data": "other"}),
    ]
    cases = cases_of(runs)
    assert sorted(sorted(len(pool.runs) for pool in case.pools) for case in cases) == [[1], [1, 1, 2]]
    assert len({case.title for case in cases}) == 2


def test_folds_pool_into_one_score_over_every_scan(cwtloc, rooms):
    cwtloc("train", "-m", *KNN, "split=folds", "split.fold=0,1,2,3,4")
    (case,) = cases_of(find_runs(Path("runs")))
    tables = [pd.concat(pd.read_csv(run.folder / "predictions.csv") for run in pool.runs) for pool in case.pools]
    right = [(table["room"] == table["true_room"]).mean() for table in tables]
    assert sorted(tables[0]["scan"]) == list(range(len(rooms)))
    assert [pool.values("room_accuracy").tolist() for pool in case.pools] == [[share] for share in right]
    assert case.difference(*case.pools).mean == pytest.approx(right[0] - right[1])
    assert case.difference(*case.pools).clusters == rooms.spots().max() + 1
    assert case.tested_on == "every scan once, in 5 folds of whole visits"

    (case.pools[0].runs[4].folder / "record.json").unlink()
    whole, part = cases_of(find_runs(Path("runs")))
    assert (len(whole.pools), len(part.pools)) == (1, 2)
    assert part.title.endswith("folds 0 1 2 3 of 5") and part.tested_on.startswith("4 of 5 folds")


def test_split_seeds_pool_and_show_their_spread(cwtloc):
    cwtloc("train", "-m", *KNN, "split.seed=0,1,2")
    (case,) = cases_of(find_runs(Path("runs")))
    scores = [[run.metrics["room_accuracy"] for run in pool.runs] for pool in case.pools]
    assert (
        case.pools[0].text("room_accuracy") == f"{100 * np.mean(scores[0]):.1f} ± {100 * np.std(scores[0], ddof=1):.1f}"
    )
    assert case.difference(*case.pools).mean == pytest.approx(np.mean(scores[0]) - np.mean(scores[1]))
    assert case.spread == "splits"


def test_a_survey_that_has_only_one_split_says_so(cwtloc, rooms):
    wide_table(rooms).drop(columns=["visit", "time", "device"], errors="ignore").to_csv("once.csv", index=False)
    output = cwtloc("train", "-m", *KNN, "data=file", "data.path=once.csv", "split.seed=0,1").out
    assert "split.seed=1 tests on the same scans" in output
    (case,) = cases_of(find_runs(Path("runs")))
    assert "±" not in case.pools[0].text("room_accuracy")
    assert "cannot give different ones" in cwtloc("report", "runs").err


def test_older_code_is_named_and_never_compared_in_silence(tmp_path):
    def run(survey, name, code, finished):
        folder = tmp_path / f"{survey}-{name}-{code}"
        return made_run(folder, ROOMS, name, survey={"name": survey}, hashes={"code": code}, finished=finished)

    runs = [run(survey, name, "old", 1) for survey in ("one", "two") for name in ("A[features=mine]", "B")]
    cases = cases_of([*runs, run("one", "A[features=mine]", "new", 2)])
    assert {pool.name for pool in cases[0].pools} == {"A (features=mine)", "A (features=mine) (older code)", "B"}
    for typed in ("mine", "A[features=mine]"):
        (finding,), (gap,) = compare(cases, typed, "B")
        assert (finding.case, finding.first.record.hashes.code) == (cases[0], "new")
        assert "not tested on two" in gap and "older code" in gap


def test_a_leaderboard_worked_by_hand(tmp_path):
    def run(survey, name, table, seconds):
        task = "position" if "x" in table else "room"
        facts = {"survey": {"name": survey}, "task": task, "budget": {"seconds": seconds}}
        return made_run(tmp_path / survey / name, table, name, **facts)

    runs = [run("site", name, positions(error_m=error), 2) for name, error in (("a", 3), ("b", 1), ("c", 2))]
    runs += [
        run("home", name, named(["x", "y"], 9, right=share), 5)
        for name, share in zip("abcd", (1, 1, 0, 0), strict=True)
    ]
    table = leaderboard(cases_of(runs))
    assert table.cells.iloc[:, :4].to_numpy().tolist() == [
        ["b", "1.2", "7", "100.0"],
        ["a", "2.2", "7", "100.0"],
        ["c", "2.5", "7", "0.0"],
        ["d", "–", "–", "0.0"],
    ]
    assert table.bold == {(0, 1), (0, 3), (1, 3), (0, 4)}


def test_a_point_task_on_several_floors_shows_floor_accuracy(tmp_path):
    table = ROOMS.rename(columns={"room": "point", "true_room": "true_point"})
    for floors, shown in ((1, False), (2, True)):
        floored = table.assign(true_floor=(table["spot"] % floors).astype(str), floor="0")
        (case,) = cases_of([made_run(tmp_path / str(floors), floored, task="point")])
        assert ("Floor accuracy, %" in case.ranking()) == shown


@pytest.mark.parametrize(
    ("flagged", "train_errors", "marked"), [(1, [0.4, 0], False), (2, [0.4, 0.4], True), (2, [0.21, 0.21, 0], False)]
)
def test_the_underfitted_mark_agrees_with_the_means_beside_it(tmp_path, flagged, train_errors, marked):
    runs = [made_run(tmp_path / str(seed), ROOMS, seed=seed) for seed in range(len(train_errors))]
    for seed, (run, error) in enumerate(zip(runs, train_errors, strict=True)):
        run.metrics.update(underfitted=seed < flagged, train_error=error, val_error=0.4)
    assert cases_of(runs)[0].pools[0].marks == ["†"] * marked


def test_a_method_is_not_compared_with_itself(tmp_path):
    cases = cases_of([made_run(tmp_path / name, ROOMS, name) for name in ("knn", "trees")])
    with pytest.raises(UserError, match="two different"):
        compare(cases, "knn", "kn")


def test_a_network_that_stopped_early_is_marked_underfitted(cwtloc):
    cwtloc("train", "-m", "task=room", *QUICK[1:], "training.max_steps=1,300", "optimizer.lr=0.0005", "callbacks=last")
    (case,) = cases_of(find_runs(Path("runs")))
    assert case.ranking()["Method"].tolist() == ["A_tuned (max_steps=300)", "A_tuned (max_steps=1) †"]
    assert case.pools[0].mean("train_room_accuracy") > 0.9 > case.pools[1].mean("train_room_accuracy")


def test_namesakes_are_told_apart_by_what_differs_and_a_tie_on_validation_is_a_tie(cwtloc):
    cwtloc(
        "train",
        "-m",
        "experiment=knn",
        "task=room",
        "logger=csv",
        "name=Mine",
        "model.metric=sorensen",
        "headroom_db=50,60",
    )
    (case,) = cases_of(find_runs(Path("runs")))
    assert case.chosen_on_validation() == "Mine (headroom_db=50) or Mine (headroom_db=60)"
