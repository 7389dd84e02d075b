import multiprocessing
import os
import re
from functools import partial

import pytest
import pytorch_lightning as pl
import torch
from joblib.externals.loky import get_reusable_executor

from cwtloc.errors import UserError
from cwtloc.training import devices
from tests.helpers import QUICK, all_metrics

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040)"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"

pytestmark = pytest.mark.skipif(
    torch.version.cuda is None or torch.cuda.is_available(), reason="needs a CUDA build of torch with no card"
)


@pytest.fixture(autouse=True)
def forget_trials():
    yield
    devices._failure.cache_clear()
    devices._tell_once.cache_clear()


@pytest.fixture
def old_driver(monkeypatch):
    """A card that is counted unless it is hidden, and whose driver does not start."""

    def start():
        raise RuntimeError(f"{OLD_DRIVER}. Please update your GPU driver.")

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(os.environ["CUDA_VISIBLE_DEVICES"]))
    monkeypatch.setattr(torch.cuda, "_lazy_init", start)


def trainer(**settings):
    return devices.working_trainer(partial(pl.Trainer, devices=1, **settings), logger=False, enable_checkpointing=False)


def test_training_falls_back_to_the_cpu_and_says_so_once(old_driver, cwtloc, tmp_path):
    errors = cwtloc("train", "task=room", *QUICK).err
    [line] = [line for line in errors.splitlines() if OLD_DRIVER in line]
    assert line.startswith("Training on the CPU") and "Please" not in line
    assert len(all_metrics(tmp_path)) == 1


@pytest.mark.parametrize("accelerator", ["gpu", "cuda"])
def test_a_broken_card_that_was_asked_for_is_refused(old_driver, refused, accelerator):
    message = refused("train", "task=room", f"trainer.accelerator={accelerator}", *QUICK)
    assert OLD_DRIVER in message and "trainer.accelerator=cpu" in message


def test_the_cpu_can_be_asked_for_beside_an_old_driver(old_driver, cwtloc, tmp_path):
    assert OLD_DRIVER not in cwtloc("train", "task=room", "trainer.accelerator=cpu", *QUICK).err
    assert len(all_metrics(tmp_path)) == 1


def test_an_old_card_whose_driver_starts(old_driver, monkeypatch, caplog):
    def launch(*_, **__):
        raise RuntimeError(f"{OLD_CARD}\nCUDA kernel errors might be reported late.")

    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: None)
    monkeypatch.setattr(torch, "ones", launch)
    assert trainer(accelerator="auto").strategy.root_device.type == "cpu"
    assert f"({OLD_CARD})." in caplog.text


def test_a_driver_that_fails_while_the_trainer_is_built(old_driver):
    def make_trainer(accelerator, **_):
        if accelerator != "cpu":
            torch.cuda.init()
        return accelerator

    with pytest.raises(UserError, match="too old"):
        devices.working_trainer(partial(make_trainer, accelerator="gpu"))
    assert devices.working_trainer(partial(make_trainer, accelerator="auto")) == "cpu"


@pytest.mark.parametrize(("bits", "expected"), [(32, "cpu"), (64, "mps")])
def test_an_apple_gpu_is_kept_only_if_it_draws_large_integers(bits, expected, monkeypatch, caplog):
    randint, try_device = torch.randint, devices.try_device
    monkeypatch.setattr(pl.accelerators.MPSAccelerator, "is_available", staticmethod(lambda: True))
    monkeypatch.setattr("lightning_fabric.accelerators.MPSAccelerator.is_available", staticmethod(lambda: True))
    monkeypatch.setattr(torch, "randint", lambda high, *shape, **rest: randint(min(high, 2**bits), *shape, **rest))
    monkeypatch.setattr(devices, "try_device", lambda _: try_device(torch.device("cpu")))
    assert trainer(accelerator="auto").strategy.root_device.type == expected
    assert ("Training on the CPU" in caplog.text) == (expected == "cpu")


def test_the_trial_leaves_the_seed_alone():
    before = torch.get_rng_state()
    devices.try_device(torch.device("cpu"))
    assert torch.equal(before, torch.get_rng_state())


def test_joblibs_workers_take_the_gpus_in_turn(monkeypatch):
    def make_trainer(**settings):
        taken.append(settings["devices"])
        return pl.Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)

    taken, workers = [], get_reusable_executor(1).submit(lambda: multiprocessing.current_process().name).result()
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name in ("MainProcess", *(re.sub(r"\d+", str(number), workers) for number in (1, 2, 3))):
        monkeypatch.setattr(multiprocessing.current_process(), "name", name)
        devices.working_trainer(partial(make_trainer, accelerator="auto", devices=1))
    assert taken == [1, [0], [1], [0]]
