"""Choosing a device that works. Lightning only counts GPUs, and an old card or driver fails at its first use."""

import multiprocessing
import os
import re
import warnings
from collections.abc import Callable
from functools import cache, partial

import pytorch_lightning as pl
import torch
from torch.nn import functional

from cwtloc.errors import UserError
from cwtloc.text import tell

# Feature values in a batch. Measured on an AMD EPYC: bfloat16 slows a step at 18,000 and saves a quarter at 83,000.
BFLOAT16_FROM = 50_000


def quickest_precision(accelerator: str, values_per_batch: int) -> str:
    """bfloat16 for large steps on a CPU that has it. On any other it is about ten times slower."""
    on_cpu = accelerator == "cpu" or (accelerator == "auto" and not torch.cuda.device_count())
    return (
        "bf16-mixed"
        if on_cpu and values_per_batch >= BFLOAT16_FROM and torch.cpu._is_avx512_bf16_supported()
        else "32-true"
    )


def working_trainer(make_trainer: Callable[..., pl.Trainer], **settings: object) -> pl.Trainer:
    """`make_trainer(**settings)`, moved to the CPU if its accelerator is `auto` and the GPU cannot train."""
    accelerator = settings.get("accelerator", getattr(make_trainer, "keywords", {}).get("accelerator", "auto"))
    build = partial(make_trainer, **settings)
    if accelerator == "cpu":
        _hide_cards_without_a_driver()
        return build()
    if (card := _card_of_this_worker()) is not None and getattr(make_trainer, "keywords", {}).get("devices") == 1:
        build = partial(build, devices=[card])
    try:
        trainer = build()
    except RuntimeError as error:  # a Trainer with 16-bit precision already asks the driver
        if not torch.cuda.device_count():
            raise
        cause: str | None = _first_sentence(error)
    else:
        cause = _failure(trainer.strategy.root_device)
        if cause is None:
            return trainer
    if accelerator != "auto":
        raise UserError(
            f"The GPU cannot train ({cause}): use trainer.accelerator=cpu, "
            "or install a driver and a build of torch that suit it."
        )
    _tell_once(f"Training on the CPU, because the GPU failed a trial ({cause}).")
    _hide_cards_without_a_driver()
    return build(accelerator="cpu", devices=1)


def _card_of_this_worker() -> int | None:
    """joblib's workers take the GPUs in turn, since Lightning would give each of them the first."""
    worker = re.fullmatch(r"LokyProcess-(\d+)", multiprocessing.current_process().name)
    return (int(worker[1]) - 1) % torch.cuda.device_count() if worker and torch.cuda.device_count() > 1 else None


def _hide_cards_without_a_driver() -> None:
    """Even on the CPU, torch's optimisers and Lightning's seeding start the driver of any card that is counted."""
    if torch.cuda.device_count():
        try:
            with warnings.catch_warnings(action="ignore"):
                torch.cuda.init()
        except RuntimeError:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""


@cache
def _failure(device: torch.device) -> str | None:
    """Why a device cannot train, or None if it can."""
    if device.type == "cpu":
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # torch warns at length of what it then raises
            try_device(device)
    except Exception as error:  # each backend has errors of its own
        return _first_sentence(error)
    return None


def try_device(device: torch.device) -> None:
    """Do a little of each thing that training does, and raise if the device cannot."""
    weights = torch.ones(2, 1, 3, 3, device=device, requires_grad=True)
    images = functional.conv2d(torch.ones(2, 1, 4, 4, device=device), weights).flatten(1)
    (images @ images.T).sum().backward()
    # Reading a result back waits for errors that a GPU reports late.
    if weights.grad is None or not (weights.grad == 288).all().item():
        raise RuntimeError("its arithmetic is wrong")
    # Apple's GPUs draw only 32 bits in some versions of torch. A generator of its own keeps runs repeatable.
    generator = torch.Generator(device).manual_seed(0)
    if torch.randint(2**40, (64,), device=device, generator=generator).max().item() < 2**32:
        raise RuntimeError("it cannot draw large random integers")


def _first_sentence(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0].split(". ")[0].rstrip(".")


@cache
def _tell_once(message: str) -> None:
    tell(message)
