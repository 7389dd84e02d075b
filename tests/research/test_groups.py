"""Lightning's config groups, through `cwtloc train`."""

import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from hydra.experimental.callback import Callback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cwtloc.research.config.compose import CONFIG_DIR
from cwtloc.research.runs.record import Run, find_runs
from cwtloc.training import PlaceClassifier
from tests.helpers import all_metrics

RUN = ("train", "task=room", "logger=csv", "hydra.run.dir=run")
SEEN = []


class Watching(pl.Callback):
    def on_train_epoch_end(self, trainer, module):
        SEEN.append(trainer.current_epoch)

    def on_test_end(self, trainer, module):
        SEEN.append("test")


class Interrupting(pl.Callback):
    """Counts steps over a run's trainings."""

    steps, at_step = 0, None

    def on_train_batch_end(self, *_):
        Interrupting.steps += 1
        if Interrupting.steps == Interrupting.at_step:
            raise KeyboardInterrupt


class Underflowing(pl.Callback):
    def note(self, when):
        SEEN.append((when, np.float64(5e-324) * 1 == 0))

    def setup(self, *_, **__):
        self.note("setup")

    def on_before_backward(self, *_):
        self.note("step")

    def on_validation_start(self, *_):
        self.note("validation")


def curves(folder="run"):
    return pd.read_csv(Path(folder, "curves", "metrics.csv"))


@pytest.mark.parametrize(
    ("has_bfloat16", "overrides", "precision"),
    [
        (True, [], "32-true"),
        (True, ["training.batch_size=256"], "bf16-mixed"),
        (False, ["training.batch_size=256"], "32-true"),
        (True, ["training.batch_size=256", "trainer.precision=32"], "32-true"),
    ],
)
def test_large_steps_use_bfloat16_only_where_the_cpu_has_it(cwtloc, monkeypatch, has_bfloat16, overrides, precision):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)
    cwtloc(*RUN, "trainer=cpu", "trainer.max_steps=2", *overrides)
    assert find_runs(Path("run"))[0].record.budget.precision == precision


def test_denormals_are_flushed_only_within_a_step(cwtloc):
    """SciPy's KDTree crashes on some surveys while they are."""
    SEEN.clear()
    can_flush, _ = torch.set_flush_denormal(True), torch.set_flush_denormal(False)
    cwtloc(*RUN, "trainer.max_epochs=1", f"+callbacks.own._target_={__name__}.Underflowing")
    assert set(SEEN) == {("setup", False), ("step", can_flush), ("validation", False)}


def test_monitoring_an_accuracy_keeps_the_highest(cwtloc):
    cwtloc(*RUN, "trainer.max_epochs=3", "callbacks.model_checkpoint.monitor=val/accuracy")
    accuracies = curves()["val/accuracy"].dropna()
    assert accuracies.min() < all_metrics("run")[0]["val_room_accuracy"] == pytest.approx(accuracies.max(), abs=0.01)


def test_a_refusal_during_training_has_no_traceback(refused, capfd):
    assert "val/acc" in refused(
        "train", "task=room", "trainer.max_epochs=1", "callbacks.early_stopping.monitor=val/acc"
    )
    assert "Traceback" not in capfd.readouterr().err


def test_epochs_callbacks_and_checkpoints(cwtloc):
    SEEN.clear()
    own = ["_target_=pytorch_lightning.callbacks.ModelCheckpoint", "dirpath=${hydra:runtime.output_dir}/all"]
    own = [f"+callbacks.own.{each}" for each in (*own, "save_top_k=-1")]
    cwtloc(*RUN, "trainer.max_epochs=3", f"+callbacks.watching._target_={__name__}.Watching", *own)
    assert SEEN == [0, 1, 2, "test"]
    assert curves().dropna(subset="val/accuracy")["epoch"].tolist() == [0, 1, 2]
    assert len(list(Path("run/all").glob("*.ckpt"))) == 3
    run = Run.load(Path("run"))
    assert (run.record.budget.epochs, run.metrics["capped"]) == (3, True)
    assert curves()["test/accuracy"].max() == pytest.approx(run.metrics["room_accuracy"])
    best, scored = (PlaceClassifier.load_from_checkpoint(f"run/{name}.ckpt") for name in ("checkpoints/best", "model"))
    torch.testing.assert_close(best.state_dict(), scored.state_dict())


def test_early_stopping_scores_the_best_weights_and_is_not_capped(cwtloc):
    assert "limit" not in cwtloc(*RUN).out
    (metrics,), objective = all_metrics("run"), curves()["val/objective"].dropna()
    assert not metrics["capped"] and objective.argmin() == len(objective) - 6
    assert metrics["val_error"] == pytest.approx(objective.min(), abs=1e-3)


def test_ckpt_path_goes_on_from_a_checkpoint(cwtloc, refused):
    cwtloc(*RUN, "trainer.max_epochs=2")
    cwtloc(*RUN, "trainer.max_epochs=4", "ckpt_path=run/checkpoints/last.ckpt", "hydra.run.dir=more")
    assert curves("more").dropna(subset="train/loss")["epoch"].tolist() == [2, 3]
    assert "other access points or places" in refused(
        *RUN, "task=position", "ckpt_path=run/checkpoints/last.ckpt", "hydra.run.dir=other"
    )
    assert "checkpoints/" in refused(*RUN, "ckpt_path=run/model.ckpt", "hydra.run.dir=other")


@pytest.mark.parametrize("method", ["C_tuned", "cnn_rssi", "recommended model.hidden=16 training.validation_steps=50"])
def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(cwtloc, monkeypatch, method):
    command = (*RUN, *f"experiment={method}".split(), f"+callbacks.stop._target_={__name__}.Interrupting")
    monkeypatch.setattr(Interrupting, "steps", 0)
    cwtloc(*command, "hydra.run.dir=unbroken")
    whole = Interrupting.steps
    monkeypatch.setattr(Interrupting, "at_step", 2 * whole - 10)  # near the end, which for `recommended` is its refit
    with pytest.raises(SystemExit) as stop:
        cwtloc(*command)
    assert stop.value.code == 130
    assert "Resuming" in cwtloc(*command).err
    assert Interrupting.steps - Interrupting.at_step < min(whole, 300)
    assert Path("run/predictions.csv").read_text() == Path("unbroken/predictions.csv").read_text()


def test_a_run_interrupted_after_its_early_stop_trains_no_further(cwtloc, monkeypatch):
    cwtloc(*RUN, "hydra.run.dir=unbroken")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("cwtloc.research.train.record_results", lambda *_: os.kill(os.getpid(), signal.SIGINT))
        cwtloc(*RUN)
    cwtloc(*RUN)
    assert all_metrics("run") == all_metrics("unbroken")
    assert Run.load(Path("run")).record.budget.steps == Run.load(Path("unbroken")).record.budget.steps


def test_an_interrupted_run_of_other_settings_is_not_resumed(cwtloc, monkeypatch):
    command = (*RUN, "experiment=C_tuned", f"+callbacks.stop._target_={__name__}.Interrupting")
    for seed in (0, 1):
        monkeypatch.setattr(Interrupting, "at_step", Interrupting.steps + 120)
        with pytest.raises(SystemExit):
            cwtloc(*command, f"seed={seed}")
        assert curves()["epoch"].min() == 0
    assert Path("run/superseded/1/checkpoints/last.ckpt").exists()


def test_tensorboard_gets_curves_and_scores_even_after_another_logger(cwtloc):
    cwtloc(*RUN, "trainer.max_epochs=2")
    assert "Finished earlier" not in cwtloc(*RUN, "trainer.max_epochs=2", "logger=tensorboard").out
    events = EventAccumulator("run/tensorboard").Reload()
    assert len(events.Scalars("val/accuracy")) == 2
    assert events.Scalars("val_error")[0].value == pytest.approx(all_metrics("run")[0]["val_error"])


def test_many_loggers_at_once(cwtloc):
    cwtloc(*RUN, "trainer.max_epochs=1", "logger=many_loggers", "logger.wandb.project=mine")
    assert all(any(Path("run", name).iterdir()) for name in ("curves", "tensorboard", "wandb"))


@pytest.mark.parametrize(
    "option",
    [*(f"debug={path.stem}" for path in sorted((CONFIG_DIR / "debug").iterdir())), "+trainer.fast_dev_run=true"],
)
def test_a_debugging_run_is_never_ranked(cwtloc, refused, option):
    assert "debugging run" in cwtloc(*RUN, option).out
    assert "debugging run" in refused("report", "run")
    if option == "debug=overfit":
        assert curves()["train/loss"].min() < 0.01


def test_the_progress_bar_and_double_precision(cwtloc):
    assert "Epoch" in "".join(
        cwtloc(*RUN, "trainer.max_epochs=1", "trainer.enable_progress_bar=true", "trainer.precision=64")
    )
    assert torch.load("run/checkpoints/last.ckpt")["state_dict"]["network.2.weight"].dtype == torch.float64


def test_the_job_returns_the_validation_error_to_hydra(cwtloc):
    cwtloc(*RUN, "experiment=knn_tuned", f"+hydra.callbacks.keep._target_={__name__}.Keeping")
    assert SEEN[-1] == all_metrics("run")[0]["val_error"]


class Keeping(Callback):
    def on_job_end(self, config, job_return, **_):
        SEEN.append(job_return.return_value)
