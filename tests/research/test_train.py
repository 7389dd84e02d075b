import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from cwtloc.datasets.hard_cases import case_names
from cwtloc.errors import UserError
from cwtloc.estimators.matcher.weights import SHIPPED
from cwtloc.research.config.compose import CONFIG_DIR, compose
from cwtloc.research.runs.record import find_runs
from cwtloc.survey.survey import Survey
from tests.helpers import FIXTURES, QUICK, ROOT, all_metrics, pipeline_of, trained, wide_table

GROUPS = (
    "experiment",
    "wavelet",
    "features",
    "augment",
    "model",
    "training",
    "optimizer",
    "scheduler",
    "callbacks",
    "normalise",
    "vote",
)
OPTIONS = [f"{group}={path.stem}" for group in GROUPS for path in sorted((CONFIG_DIR / group).glob("*.yaml"))]
FAST = (*QUICK, "task=room")
KNN = ("experiment=knn", "task=room", "logger=csv")


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_trains_and_answers(rooms, option):
    fitted, _, test = trained(rooms, option, "training.max_steps=2")
    answers = fitted.model.answers(test)
    assert answers.notna().all(axis=None)
    assert set(answers["room"]) <= set(rooms.labels["room"])


def test_the_default_method_learns_and_writes_its_folder(cwtloc):
    output = cwtloc("train", "task=room", "training.max_steps=100", "logger=csv", "hydra.run.dir=run").out
    (metrics,) = all_metrics("run")
    assert metrics["room_accuracy"] > 0.55  # chance is 0.2
    assert metrics["n_train"] + metrics["n_test"] == 225
    assert "simulated" in output
    assert {"config.yaml", "predictions.csv", "model.ckpt", "curves"} <= {path.name for path in Path("run").iterdir()}


def test_the_papers_method_finds_real_rooms(cwtloc, data_folder):
    cwtloc("train", "-m", "wavelet=morse,morlet", "data=uci", "logger=csv")
    assert min(metrics["room_accuracy"] for metrics in all_metrics("runs")) >= 0.9


def test_each_wavelet_gets_its_best_settings_and_a_true_name(cwtloc):
    cwtloc("train", "-m", "wavelet=morse,morlet", "task=room", *QUICK)
    methods = {run.record.method.name.partition("[")[0]: run.record.method.settings for run in find_runs(Path("runs"))}
    for name, preset in (("cnn-morse-scalogram-awgn", "A_tuned"), ("cnn-morlet-scalogram-awgn", "B_tuned")):
        assert methods[name]["features"]["wavelet"] == compose([f"experiment={preset}"]).settings["wavelet"]


def test_a_seed_repeats_exactly_and_another_does_not(cwtloc):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        cwtloc("train", *FAST, f"seed={seed}", f"hydra.run.dir={folder}")
    first, again, other = (Path(folder, "predictions.csv").read_text() for folder in "abc")
    assert first == again != other


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("wavelet.beta=0", "wavelet.beta is 0"),
        ("wavelet=haar", "choose one of"),
        ("modle=cnn", "modle"),
        ("model.dept=3", "+model.dept=3"),
        ("+model.colour=3", "colour"),
        ("+decode.colour=3", "colour"),
        ("model._target_=nowhere.Net", "nowhere.Net"),
        ("model.depth=2", "model.depth is 2: it should be greater than or equal to 7"),
        ("optimizer.lr=-1", "Invalid learning rate"),
        ("training.batch_size=1", "training.batch_size is 1"),
        ("+callbacks.mine._target_=torch.nn.ReLU", "no Lightning callback"),
        ("logger=csv logger._target_=builtins.dict", "logger"),
        ("+trainer.callbacks=[]", "+callbacks.NAME"),
        ("+trainer.strategy=ddp", "one device"),
        ("+trainer.colour=3", "colour"),
        ("ckpt_path=positions.csv", "checkpoints/"),
        ("keep_points=2", "keep_points is 2"),
        ("seed=abc", "seed is 'abc'"),
        ("trainer.devices=2", "hydra/launcher=joblib"),
        ("trainer.accelerator=abacus", "abacus"),
        ("split=official", "split=visit"),
        ("split=device", "two devices"),
        ("split=point", "task=position"),
        ("split=folds split.fold=5", "at most 4"),
        ("split=folds split.folds=9", "split.folds=8"),
        ("data=case data.case=six_robot/6", "six_robot/0 to /5"),
        ("features.scaling=big", "features.scaling is 'big'"),
        ("features.padding=wrap", "'reflect' or 'zero'"),
        ("experiment=sklearn model._target_=sklearn.cluster.KMeans", "no classifier or regressor"),
        ("split=leaky augment=phone", "augment=awgn"),
        ("model=knn export=true", "Only networks"),
        ("data=file", "data.path"),
        ("data=file data.path=positions.csv task=room", "task=position"),
    ],
)
def test_impossible_requests_stop_with_one_sentence(refused, rooms, overrides, words):
    wide_table(rooms).drop(columns="room").to_csv("positions.csv", index=False)
    message = refused("train", *overrides.split())
    assert words in message
    assert "\n" not in message
    assert not list(Path().rglob("config.yaml"))


def test_a_sweep_survives_a_failure_and_resumes(cwtloc, refused):
    message = refused("train", "-m", *FAST, "wavelet.beta=3,0,20")
    assert "1 of 3 jobs failed" in message
    assert "wavelet.beta=0" in message
    finished, interrupted = (run.folder for run in find_runs(Path("runs")))
    (interrupted / "record.json").unlink()
    written = (finished / "model.ckpt").stat().st_mtime_ns
    assert cwtloc("train", "-m", *FAST, "wavelet.beta=3,20").out.count("Finished earlier") == 1
    assert (finished / "model.ckpt").stat().st_mtime_ns == written
    assert (interrupted / "record.json").exists()


def test_changed_data_or_code_trains_again_and_keeps_the_old_run(cwtloc, rooms):
    Path("my_scale.py").write_text("FACTOR = 1\n")
    Path("my_feature.py").write_text("import my_scale\nfrom cwtloc.features import RawSignal as Mine\n")
    wide_table(rooms).to_csv("survey.csv", index=False)
    command = (
        "train",
        *FAST,
        "data=file",
        "data.path=survey.csv",
        "features=rssi",
        "features._target_=my_feature.Mine",
    )
    assert "Finished earlier" not in cwtloc(*command).out
    assert "Finished earlier" in cwtloc(*command).out
    assert str(Path.cwd()) not in sys.path
    Path("my_scale.py").write_text("FACTOR = 2\n")
    assert "Finished earlier" not in cwtloc(*command).out
    wide_table(rooms)[1:].to_csv("survey.csv", index=False)
    assert "Finished earlier" not in cwtloc(*command).out
    assert (len(find_runs(Path("runs"))), len(all_metrics("runs"))) == (1, 3)


@pytest.mark.parametrize(
    "launcher", [("hydra/launcher=joblib", "hydra.launcher.n_jobs=2"), ("hydra/launcher=submitit_local",)]
)
def test_launchers(tmp_path, launcher):
    command = [sys.executable, ROOT / "train.py", "-m", *FAST, "split.test_share=0.25,7", *launcher]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 1
    assert "1 of 2 jobs failed" in result.stderr
    assert len(all_metrics(tmp_path)) == 1


def test_the_matchers_weights_are_in_a_runs_identity_and_say_what_they_saw(cwtloc, data_folder):
    command = ("train", "experiment=matcher", "data=dsi", "split=point", "logger=csv", "matcher.weights=own.onnx")
    shutil.copy(SHIPPED, "own.onnx")
    assert "which the matcher's pretraining saw" in cwtloc(*command).out
    shutil.copy(ROOT / "experiments" / "matcher" / "without-tampere-wifine-dsi.onnx", "own.onnx")
    output = cwtloc(*command).out
    assert "Finished earlier" not in output
    assert "optimistic" not in output


def test_rescoring_gives_the_same_predictions_without_training(cwtloc, monkeypatch):
    cwtloc("train", "-m", *QUICK, "task=position", "experiment=A,C,knn,trees,recommended")
    before = {path: path.read_text() for path in Path("runs").rglob("predictions.csv")}
    expected = all_metrics("runs")
    for path in Path("runs").rglob("metrics.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"mean_error_m": 99}))
    monkeypatch.setattr("pytorch_lightning.Trainer.fit", None)
    cwtloc("rescore", "runs")
    assert len(before) == 5
    assert {path: path.read_text() for path in before} == before
    assert all_metrics("runs") == expected


def test_a_diverged_run_is_a_result_in_a_sweep(cwtloc, refused):
    assert "§ A run diverged" in cwtloc("train", "-m", *FAST, "experiment=C", "optimizer.lr=0.01,1e30").out
    assert min(metrics["room_accuracy"] for metrics in all_metrics("runs")) < 0.3  # chance is 0.2
    assert "diverged" in refused("train", *FAST, "experiment=C", "optimizer.lr=1e30")


def test_a_killed_job_leaves_the_sweeps_summary(tmp_path):
    (tmp_path / "fatal.py").write_text(
        "import os, pytorch_lightning as pl\n"
        "class Fatal(pl.Callback):\n"
        "    def on_train_start(self, *_):\n"
        "        os.kill(os.getpid(), 9)\n"
    )
    command = [
        sys.executable,
        ROOT / "train.py",
        "-m",
        "task=room",
        "logger=none",
        "experiment=knn,A",
        "+callbacks.fatal._target_=fatal.Fatal",
    ]
    result = subprocess.run(
        [*command, "hydra/launcher=submitit_local"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 1
    assert "Room accuracy" in result.stdout and "1 of 2 jobs failed" in result.stderr and "killed" in result.stderr


def test_slurm_jobs_get_more_than_an_hour_unless_told_otherwise(cwtloc):
    show = ("train", "hydra/launcher=submitit_slurm", "--cfg", "hydra", "-p", "hydra.launcher")
    assert "timeout_min: 720" in cwtloc(*show).out
    assert "timeout_min: 5\n" in cwtloc(*show, "hydra.launcher.timeout_min=5").out


@pytest.mark.parametrize("fixture", sorted(path.name for path in FIXTURES.glob("run-v*")))
def test_a_run_of_every_record_format_still_opens(cwtloc, fixture):
    shutil.copytree(FIXTURES / fixture, "runs/old")
    (before,) = all_metrics("runs")
    cwtloc("rescore", "runs")
    cwtloc("rescore", "runs")
    (after,) = all_metrics("runs")
    assert {name: after[name] for name in before} == pytest.approx(before, abs=1e-3)
    assert "Wrote" in cwtloc("report", "runs").out


@pytest.mark.parametrize("study", sorted(path.stem for path in (CONFIG_DIR / "study").glob("*.yaml")))
def test_every_study_composes_all_its_jobs(cwtloc, refused, monkeypatch, study):
    def refuse(settings, survey):
        raise UserError("composed")

    monkeypatch.setattr("cwtloc.research.running.make_experiment", refuse)
    parameters = yaml.safe_load((CONFIG_DIR / "study" / f"{study}.yaml").read_text())["hydra"]["sweeper"]["params"]
    if "${" in parameters.get("data.case", ""):  # too many to compose each
        monkeypatch.setattr("cwtloc.research.config.naming.case_names", lambda: case_names()[::20])
        parameters["data.case"] = ",".join(case_names()[::20])
    jobs = math.prod(len(str(values).split(",")) for key, values in parameters.items() if key != "seed")
    assert refused("train", f"study={study}", "seed=0").count(": composed") == jobs


def test_a_damaged_run_is_set_aside_and_trained_again(cwtloc):
    command = ("train", *KNN, "hydra.run.dir=run")
    cwtloc(*command)
    whole = Path("run/predictions.csv").read_text()
    Path("run/predictions.csv").write_text(whole[:300])
    assert "Finished earlier" not in cwtloc(*command).out
    assert Path("run/predictions.csv").read_text() == whole


def test_overrides_may_follow_a_flag(cwtloc):
    Path("mine").mkdir()
    assert (
        "seed 3" in cwtloc("train", "task=room", "logger=csv", "--config-dir", "mine", "experiment=knn", "seed=3").out
    )


def test_a_display_name_changes_no_result(cwtloc):
    cwtloc("train", *KNN)
    assert "Finished earlier" in cwtloc("train", *KNN, "name='Plain kNN'").out
    assert "Plain kNN has" in cwtloc("report", "runs").out


@pytest.mark.parametrize("method", ["knn_tuned", "trees", "trees_regressor", "A_tuned", "C_tuned"])
def test_a_refit_may_hear_an_access_point_that_the_first_fit_did_not(rooms, method):
    overrides = (f"experiment={method}", "task=room")
    first, side, _ = trained(rooms, *overrides, "refit=false")
    extra = np.full((len(rooms), 1), np.nan)
    extra[side.validation.labels["scan"]] = -80
    survey = Survey(np.hstack([rooms.rssi, extra]), (*rooms.access_points, "new"), rooms.labels)
    again, _, test = trained(survey, *overrides, "refit=true")
    assert set(again.model.site.access_points) - set(first.model.site.access_points) == {"new"}
    assert set(again.model.answers(test)["room"]) <= set(rooms.labels["room"])
    if method == "knn_tuned":
        chosen = [(knn.k, knn.power, knn.metric) for knn in (pipeline_of(each).network for each in (first, again))]
        assert chosen[0] == chosen[1] != (1, 1, 0)


def test_a_run_names_the_rooms_that_it_does_not_test(cwtloc, rooms):
    table = wide_table(rooms)
    table.loc[0, "room"] = "cupboard"
    table.to_csv("survey.csv", index=False)
    output = cwtloc("train", *KNN, "data=file", "data.path=survey.csv").out
    assert "No test scan lies in 1 room: cupboard." in output
