"""A setting takes effect or is refused. The settings are discovered from the composed config, not listed."""

import inspect
import itertools
import re
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
import yaml

from cwtloc.datasets.simulated import simulate
from cwtloc.errors import UserError
from cwtloc.features import PSD, Scalogram
from cwtloc.locating.fitting.method import Decoding
from cwtloc.models import CNN
from cwtloc.research.config.compose import CONFIG_DIR, compose, compose_root
from cwtloc.research.config.settings import written
from cwtloc.research.running import run_overrides
from cwtloc.research.runs.record import find_runs
from cwtloc.training.module import DEFAULT_OPTIMIZER
from cwtloc.wavelets import morlet, morse
from tests.helpers import QUICK

# Short, but long enough for early stopping and the scheduler to act. Their limits then lie just above.
BRIEF = "training.max_steps=40 training.validation_steps=1 training.batch_size=80 optimizer.lr=0.02 model.width=2"
METHODS = {"network": f"task=position {BRIEF}", "baseline": "task=position experiment=knn"}
# These do not shape a run's result. Other tests follow each to where it acts.
ELSEWHERE = (
    "runs_dir",
    "resume",
    "logger.",
    "trainer.accelerator",
    "trainer.devices",
    "callbacks.model_checkpoint.dirpath",
)
WORDS = {
    "ap_order": "shuffled",
    "track": "live",
    "upkeep": "recent",
    "shape": "points",
    "simulated_shape": "points",
    "padding": "reflect",
    "scaling": "max",
    "colormap": "jet",
    "precision": "64-true",
    "monitor": "val/loss",
    "mode": "max",
    "prefer": "[room]",
    "means": "[arithmetic]",
    "task.name": "room",
    "split.name": "random",
    "smoothings": "[9]",
    "metric": "sorensen",
    "neighbours": "[2]",
    "powers": "[3]",
}


def leaves(node, prefix=""):
    for key, value in node.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        elif key != "_target_":
            yield prefix + key, value


def alternatives(key, value):
    """Values to try, by the present one's type. A limit acts only if it is low enough, so there are several."""
    if word := WORDS.get(key) or WORDS.get(key.rpartition(".")[2]):
        return [word]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [each for each in (2, 0.5, 0, 15, 3 * value, value // 2, 0.01) if each != value]
    return ["other"] if isinstance(value, str) else [2, 0.01, True, "other"]


def survey_of(kind):
    """The config's own; or one with an AP that is switched off halfway and louder test scans, standing or walked."""
    if kind == "own":
        return None
    survey = simulate("points").take(np.arange(0, 3000, 5))
    rssi, order = survey.rssi.copy(), np.arange(len(survey))
    rssi[:, 0] = np.where(order < 200, -50, np.nan)
    rssi[order >= 500] += 15
    labels = survey.labels.assign(
        x=survey.labels["x"] + order / 1e3 * (kind == "walked"), part=np.where(order < 500, "train", "test")
    )
    is_left = (labels["point"] == labels["point"][0]) & (order >= 150) & (order < 500)  # so that the AP misleads
    return replace(survey, rssi=rssi, labels=labels).take(~is_left.to_numpy())


def plain_attributes(callback):
    return {
        name: each
        for name, each in vars(callback).items()
        if isinstance(each, int | str) and not re.search("path|saved", name)
    }


def outcome(kind, *overrides):
    """All that a run leaves or prints, but for its own description."""
    validations = []
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            pl.Callback,
            "on_validation_start",
            lambda own, trainer, _: validations.append((plain_attributes(own), trainer.global_step)),
        )
        run = run_overrides([*overrides, "logger=csv", f"hydra.run.dir={folder}"], survey_of(kind)).run
        files = {
            path.name: torch.load(path)["global_step"] if path.parent.name == "checkpoints" else 0
            for path in Path(folder).rglob("*.*")
        }
        curves = pd.read_csv(Path(folder, "curves", "metrics.csv")).to_csv()
        return run.predictions.to_csv(), run.record.method.title, files, curves, validations


usual = cache(outcome)
SETTINGS = [
    (method, key, value)
    for method, overrides in METHODS.items()
    for key, value in leaves(written(compose_root(overrides.split())))
    if not key.startswith(ELSEWHERE) and key != "features.wavelet"
    if (method, key) not in [("baseline", "seed"), ("baseline", "ap_order")]  # kNN draws nothing, and ignores order
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("method", "key", "value"), SETTINGS, ids=[f"{method}-{key}" for method, key, _ in SETTINGS])
def test_every_setting_takes_effect_or_is_refused(method, key, value, capfd):
    base, said = METHODS[method].split(), []
    for kind, other in itertools.product(("own", "changed", "walked"), alternatives(key, value)):
        expected, _ = usual(kind, *base), capfd.readouterr()
        try:
            if outcome(kind, *base, f"{key}={other}") != expected or capfd.readouterr().out:
                return
            said.append(f"{other} changed nothing")
        except UserError as refusal:
            if "has no effect" in str(refusal) or key in ("ckpt_path", "cuda_graphs", "export"):
                return
            said.append(str(refusal))
    pytest.fail(f"{key}: {said}")


def test_the_same_settings_leave_the_same_outcome():
    """Or else the test above could not fail."""
    assert all(outcome("own", *base.split()) == usual("own", *base.split()) for base in METHODS.values())


@pytest.mark.parametrize("name", sorted(set(inspect.signature(pl.Trainer).parameters)))
def test_every_argument_of_the_trainer_reaches_it_or_is_refused(name, monkeypatch, tmp_path):
    class Reached(BaseException):
        pass

    def build(self, **given):
        raise Reached(given)

    monkeypatch.setattr(pl.Trainer, "__init__", build)
    with pytest.raises((Reached, UserError)) as stop:
        run_overrides(["task=room", "logger=none", f"hydra.run.dir={tmp_path}", f"++trainer.{name}=1"])
    assert (
        f"trainer.{name}" in str(stop.value) if stop.type is UserError else np.ravel(stop.value.args[0][name])[0] == 1
    )


@pytest.mark.parametrize(
    ("overrides", "why"),
    [
        ("features=rssi wavelet=morlet", "no wavelet"),
        ("experiment=matcher augment=awgn", "no model"),
        ("experiment=knn optimizer=sgd", "trains no network"),
        ("+max_epochs=3", "no such setting"),
        ("+task.colour=red", "no such setting"),
        ("trainer.max_epochs=3 training.max_steps=9", "sets the length"),
        ("task=room decode.softness=0.3", "not position"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(refused, overrides, why):
    message = refused("train", *overrides.split())
    assert "has no effect" in message and why in message
    assert not list(Path().glob("runs/train/*"))


def test_a_sweep_never_trains_one_model_twice(cwtloc, refused):
    assert "2 of 2 jobs failed" in refused("train", "-m", "task=room", "features=rssi", "wavelet=morse,morlet")
    output = cwtloc("train", "-m", "task=room", *QUICK, "features=rssi,scalogram", "wavelet=morse,morlet").out
    assert output.count("wavelet has no effect here") == 2 and len(find_runs(Path("runs"))) == 3
    assert "no effect on any job" in refused(
        "train", "-m", "task=room", "logger=none", "experiment=knn,trees", "wavelet=morlet"
    )


def test_a_key_of_ones_own_may_feed_an_interpolation(cwtloc):
    cwtloc("train", "-m", "task=room", "logger=none", "experiment=trees", "+size=2,3", "model.trees=${size}")
    assert sorted(run.record.method.settings["model"]["trees"] for run in find_runs(Path("runs"))) == [2, 3]


def test_a_run_records_only_the_groups_that_it_used(cwtloc):
    cwtloc("train", "task=room", "logger=none", "experiment=knn", "hydra.run.dir=run")
    assert (
        not {"trainer", "callbacks", "optimizer", "wavelet"}
        & yaml.safe_load(Path("run/config.yaml").read_text()).keys()
    )


@pytest.mark.parametrize(
    ("option", "made"),
    [
        ("wavelet/morse", morse),
        ("wavelet/morlet", morlet),
        ("features/scalogram", Scalogram),
        ("features/psd", PSD),
        ("model/cnn", CNN),
        ("optimizer/adamw", DEFAULT_OPTIMIZER),
        (None, Decoding),
    ],
)
def test_pythons_defaults_are_the_configs(option, made):
    own = yaml.safe_load((CONFIG_DIR / f"{option}.yaml").read_text()) if option else compose([]).settings["decode"]
    defaults = {name: each.default for name, each in inspect.signature(made).parameters.items()}
    for name in own.keys() - {"_target_", "wavelet"}:
        assert np.array_equal(defaults[name], own[name]), name
