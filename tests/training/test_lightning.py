"""The DataModules and the LightningModule under a plain Trainer, with no Hydra."""

import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from cwtloc.augment import GaussianNoise, PhoneVariation
from cwtloc.errors import UserError
from cwtloc.features import RawSignal
from cwtloc.models import ANN, CNN
from cwtloc.training import FingerprintDataModule, PlaceClassifier, PSDDataModule, ScalogramDataModule, datamodule
from cwtloc.training.batches import batch_sizes
from cwtloc.training.callbacks import RecomputeBatchNorm
from cwtloc.wavelets import morlet
from tests.helpers import ROOT, trained, wide_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.seed_everything(0, verbose=False)


def trainer(**settings):
    return pl.Trainer(
        **{"accelerator": "cpu", "enable_progress_bar": False, "enable_model_summary": False, "logger": False}
        | settings
    )


def fitted(data, network=CNN, **settings):
    model, own = PlaceClassifier(network(data.input_shape, data.num_places)), trainer(**settings)
    own.fit(model, data)
    return own, model


def test_the_readmes_script_runs_as_written_and_without_hydra(rooms):
    wide_table(rooms).to_csv("survey.csv", index=False)
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    check = "import sys; assert 'hydra' not in sys.modules; print(float(trainer.callback_metrics['test/mean_error_m']))"
    output = subprocess.run([sys.executable, "-c", script + check], check=True, capture_output=True, text=True).stdout
    assert "test/accuracy" in output
    assert float(output.split()[-1]) < 3.5  # a blind guess errs by 7 m


@pytest.mark.parametrize(("kind", "network"), [(ScalogramDataModule, CNN), (PSDDataModule, ANN)])
def test_a_checkpoint_answers_alike_with_another_datamodule_of_its_survey(rooms, kind, network):
    data = kind(rooms, augment=GaussianNoise(), task="room")
    own, model = fitted(data, network, max_epochs=8)
    path = own.checkpoint_callback.best_model_path
    assert torch.load(path, weights_only=True)["epoch"] == 7
    expected, loaded = torch.cat(own.predict(model, data)), PlaceClassifier.load_from_checkpoint(path)
    other = kind(rooms, augment=GaussianNoise(9), task="room", seed=1)  # which would fit another scaling
    torch.testing.assert_close(torch.cat(trainer().predict(loaded, other)), expected)
    right = (loaded.answers(expected)["room"] == data.test.labels["room"]).mean()
    assert trainer().test(loaded, other, verbose=False)[0]["test/accuracy"] == pytest.approx(right)
    assert right > 0.6
    with pytest.raises(UserError, match="other access points or places"):
        trainer().test(loaded, kind(rooms, task="position"))


def test_a_checkpoint_refuses_any_other_feature(rooms):
    own, _ = fitted(data := ScalogramDataModule(rooms, morlet(), task="room"), max_steps=2)
    loaded = PlaceClassifier.load_from_checkpoint(own.checkpoint_callback.best_model_path)
    others = [{}, {"wavelet": morlet(6)}, {"wavelet": morlet(), "features": {"padding": "reflect"}}]
    for other in [
        PSDDataModule(rooms, task="room"),
        *(ScalogramDataModule(rooms, task="room", **each) for each in others),
    ]:
        with pytest.raises(UserError, match="other features"):
            trainer().test(loaded, other)
    with pytest.raises(UserError, match="Read the scans first"):
        data.dataloader("survey.csv")


def test_new_scans_need_no_labels(rooms):
    data = ScalogramDataModule(rooms, task="room")
    own, model = fitted(data, max_epochs=15)
    unlabelled = replace(rooms, labels=pd.DataFrame(index=range(len(rooms))))
    answers = model.answers(torch.cat(own.predict(model, data.dataloader(unlabelled))))
    assert (answers["room"] == rooms.labels["room"]).mean() > 0.9


def test_a_checkpoint_of_ones_own_module_asks_for_it_and_runs_no_code(rooms):
    def own_network(shape, places):
        return nn.Sequential(nn.Flatten(), nn.Linear(shape[-1], places))

    data = FingerprintDataModule(rooms, RawSignal, task="room")
    own, model = fitted(data, own_network, max_epochs=1)
    path = own.checkpoint_callback.best_model_path
    with pytest.raises(UserError, match="network="):
        PlaceClassifier.load_from_checkpoint(path)
    loaded = PlaceClassifier.load_from_checkpoint(path, network=own_network(data.input_shape, 5))
    torch.testing.assert_close(loaded.state_dict(), model.state_dict())
    with pytest.raises(UserError, match="import"):
        PlaceClassifier({"module": "os", "class": "mkdir", "args": ["made"], "kwargs": {}})
    assert not Path("made").exists()


def test_validating_and_then_resuming_ends_as_an_unbroken_training_does(rooms):
    data = partial(ScalogramDataModule, rooms, augment=GaussianNoise(), task="room")
    unbroken = fitted(data(), max_epochs=4, enable_checkpointing=False)[1]
    pl.seed_everything(0, verbose=False)
    path = fitted(data(), max_epochs=2)[0].checkpoint_callback.best_model_path
    again, resumed = trainer(max_epochs=4, enable_checkpointing=False), PlaceClassifier.load_from_checkpoint(path)
    assert {"val/accuracy", "val/objective"} <= again.validate(resumed, data(), verbose=False)[0].keys()
    again.fit(resumed, data(), ckpt_path=path)
    assert again.current_epoch == 4
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_an_epoch_is_one_pass_over_the_scans_and_their_copies(rooms):
    data = FingerprintDataModule(rooms, RawSignal, augment=GaussianNoise(), task="room", batch_size=32)
    first, second = (torch.cat([batch.features for batch in data.train_dataloader()]).flatten(1) for _ in range(2))
    assert len(first) == len(first.unique(dim=0)) == 2 * len(data.examples.survey)
    assert not first.equal(second) and first.unique(dim=0).equal(second.unique(dim=0))


@given(st.integers(2, 500), st.integers(2, 130))
def test_batches_hold_every_example_and_never_just_one(examples, batch_size):
    sizes = batch_sizes(examples, batch_size)
    assert (
        sum(sizes) == examples
        and min(sizes) >= max(2, min(examples, batch_size // 2))
        and max(sizes) <= max(3, batch_size)
    )


def test_the_script_and_the_command_share_their_split(rooms):
    data, (_, side, test) = ScalogramDataModule(rooms), trained(rooms, "experiment=knn")
    for ours, theirs in (
        (data.examples.survey, side.train),
        (data.examples.validation, side.validation),
        (data.test, test),
    ):
        np.testing.assert_array_equal(ours.labels["scan"], theirs.labels["scan"])


def test_overfit_batches_overfits(rooms):
    own, _ = fitted(ScalogramDataModule(rooms, task="room", batch_size=16), max_epochs=40, overfit_batches=1)
    assert own.global_step == 40 and own.callback_metrics["train/loss"] < 0.01


@pytest.mark.parametrize("precision", ["64-true", "bf16-mixed"])
def test_other_precisions(rooms, precision):
    own, _ = fitted(
        ScalogramDataModule(rooms, augment=PhoneVariation()),
        max_epochs=2,
        precision=precision,
        callbacks=[RecomputeBatchNorm()],
    )
    assert own.callback_metrics["val/mean_error_m"].isfinite()


def test_features_past_the_cache_are_made_per_batch_with_the_same_result(rooms, monkeypatch):
    cached = fitted(PSDDataModule(rooms), ANN, max_epochs=2)[1]
    pl.seed_everything(0, verbose=False)
    monkeypatch.setattr(datamodule, "CACHE_BYTES", 0)
    monkeypatch.setattr("cwtloc.features.extractor.Extractor.in_batches", None)
    torch.testing.assert_close(
        fitted(PSDDataModule(rooms), ANN, max_epochs=2)[1].state_dict(), cached.state_dict(), atol=1e-4, rtol=0
    )


def test_a_features_own_parameters_are_trained_and_kept(rooms):
    def mixing(num_access_points):
        return nn.Linear(num_access_points, 4)

    data = FingerprintDataModule(rooms, mixing, task="room")
    before = data.extractor.features.weight.detach().clone()
    path = fitted(data, ANN, max_epochs=2)[0].checkpoint_callback.best_model_path
    other = FingerprintDataModule(rooms, mixing, task="room")
    trainer().test(PlaceClassifier.load_from_checkpoint(path), other, verbose=False)
    assert other.extractor.features.weight.equal(data.extractor.features.weight)
    assert not before.equal(data.extractor.features.weight)


def test_cuda_graphs_are_refused_where_they_cannot_work(rooms):
    data = PSDDataModule(rooms, task="room")
    with pytest.raises(UserError, match="cuda_graphs needs an NVIDIA GPU"):
        trainer(max_epochs=1, accelerator="cpu").fit(
            PlaceClassifier(ANN(data.input_shape, data.num_places), cuda_graphs=True), data
        )


def test_batch_norm_has_the_statistics_of_the_final_weights(rooms):
    data = FingerprintDataModule(rooms, RawSignal, task="room", batch_size=128)
    network = fitted(data, max_steps=8, callbacks=[RecomputeBatchNorm()])[1].network
    with torch.no_grad():
        inputs = network[2](data.extractor(data.rssi))
    torch.testing.assert_close(network[3].running_var, inputs.var(dim=(0, 2, 3)), rtol=0.05, atol=0)
