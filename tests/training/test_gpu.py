from functools import partial

import pytest
import pytorch_lightning as pl
import torch
from torch.nn.modules.module import register_module_forward_pre_hook

from cwtloc.models import ANN
from cwtloc.research.config.build import make_method
from cwtloc.research.config.compose import compose
from cwtloc.training import FingerprintDataModule, PlaceClassifier, PSDDataModule
from cwtloc.training.loss import place_loss
from cwtloc.wavelets import CWT, centre_frequencies, morse
from tests.helpers import pipeline_of, trained

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
METHODS = ["experiment=A", "experiment=C", "experiment=recommended_wavelet"]


def stepper(survey, method, device):
    settings = compose([method]).settings
    method = make_method(settings)
    recipe = method.estimators["model"].recipe
    data = FingerprintDataModule(
        survey, recipe.features, augment=recipe.augment, normalise=recipe.normalise, task="position"
    )
    data.trainer = pl.Trainer(accelerator=device, devices=1, logger=False)
    batches = iter(data.train_dataloader())
    network, loss = (
        recipe.model(input_shape=data.input_shape, num_places=data.num_places).to(device),
        place_loss(data, device),
    )

    def step():
        features, targets = next(batches)
        assert features.device.type == data.rssi.device.type == device
        loss(network(features), targets).backward()

    return step


@needs_gpu
@pytest.mark.parametrize(("length", "tolerance"), [(31, 1e-4), (520, 1e-3)])  # long signals take half precision
def test_the_transform_agrees_with_the_cpu(length, tolerance):
    cwt, signal = CWT(morse(), length, centre_frequencies(length)), torch.rand(8, length)
    expected = cwt.magnitude(signal)
    torch.testing.assert_close(cwt.cuda().magnitude(signal.cuda()).cpu(), expected, atol=tolerance, rtol=0)


@needs_gpu
def test_cuda_graphs_learn_the_same(rooms):
    weights = []
    for cuda_graphs in (False, True):
        pl.seed_everything(0, verbose=False)
        data = PSDDataModule(rooms, task="position", batch_size=50)
        model = PlaceClassifier(
            ANN(data.input_shape, data.num_places), partial(torch.optim.SGD, lr=0.05), cuda_graphs=cuda_graphs
        )
        pl.Trainer(max_epochs=2, accelerator="gpu", devices=1, logger=False, enable_checkpointing=False).fit(
            model, data
        )
        weights.append(model.state_dict())
    torch.testing.assert_close(*weights, atol=1e-4, rtol=1e-3)


def test_kept_targets_are_those_worked_out_for_each_batch(rooms):
    data = PSDDataModule(rooms, task="position")
    data.setup()
    expected = data.targets(rows := torch.randperm(len(data.rssi)))
    data.targets.keep_all()
    torch.testing.assert_close(data.targets(rows), expected)


@needs_gpu
@pytest.mark.parametrize("method", METHODS)
def test_training_takes_the_gpu_by_itself_and_scoring_the_cpu(rooms, method):
    seen = set()
    with register_module_forward_pre_hook(
        lambda module, _: seen.update(each.device.type for each in module.parameters())
    ):
        fitted, _, test = trained(rooms, method)
    assert "cuda" in seen
    assert pipeline_of(fitted).ceiling.device.type == "cpu"
    assert fitted.model.answers(test).notna().all(axis=None)


@needs_gpu
@pytest.mark.parametrize("method", METHODS)
def test_a_step_never_waits_for_the_host(rooms, method):
    step = stepper(rooms, method, "cuda")
    step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        step()
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("method", METHODS)
def test_a_step_reads_no_tensor_back(rooms, method, monkeypatch):
    """The part of that promise which a CPU can check."""
    step = stepper(rooms, method, "cpu")
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)  # take the routes that a GPU takes
    for name in ("item", "tolist", "numpy", "cpu", "nonzero", "__bool__", "__float__", "__int__"):
        monkeypatch.setattr(torch.Tensor, name, None)
    step()
