"""The Lightning objects that the groups `trainer`, `callbacks`, `optimizer` and `scheduler` describe."""

import math
import multiprocessing
import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint, ModelCheckpoint, ProgressBar
from torch.optim.lr_scheduler import ReduceLROnPlateau

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Effort
from cwtloc.research.config.settings import Settings, create, in_folder, made
from cwtloc.training.cuda_graphs import check_graphs
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.devices import quickest_precision
from cwtloc.training.module import new_scheduler
from cwtloc.training.trainer import new_trainer

_WHEN_TO_SAVE = {"every_n_epochs", "every_n_train_steps", "train_time_interval", "save_on_train_epoch_end"}
ONE_DEVICE = (
    "A run uses one device, since its steps are too small to gain from being shared out. Keep trainer.devices=1, "
    "and spread a sweep's runs over several with hydra/launcher=joblib or hydra/launcher=submitit_slurm."
)


def make_optimisation(settings: Settings, data: FingerprintDataModule) -> dict[str, Any]:
    """`PlaceClassifier`'s arguments."""
    scheduler = create(settings, "scheduler", partial=True) if settings.get("scheduler") else None
    if scheduler and scheduler.func is ReduceLROnPlateau and not len(data.examples.validation):
        scheduler = None
    return {
        "optimizer": create(settings, "optimizer", partial=True),
        "scheduler": scheduler,
        "cuda_graphs": bool(settings.get("cuda_graphs")),
    }


def make_callbacks(
    settings: Settings, folder: Path, checkpoints: Path, data: FingerprintDataModule | None
) -> list[pl.Callback]:
    """Those that watch validation are left out where there is none, as in a refit."""
    callbacks, validates = [], data is None or len(data.examples.validation) > 0
    for name, own in in_folder(settings.get("callbacks") or {}, folder).items():
        if own is None or (str(own.get("monitor")).startswith("val/") and not validates):
            continue
        make = create({f"callbacks.{name}": own}, f"callbacks.{name}", partial=True)
        if own.get("mode", "") is None:
            make.keywords["mode"] = "max" if str(own.get("monitor")).endswith("accuracy") else "min"
        if isinstance(make.func, type) and issubclass(make.func, ModelCheckpoint):
            make.keywords["dirpath"] = own.get("dirpath") or checkpoints
            if data is not None and not validates and not own.keys() & _WHEN_TO_SAVE:  # when it would have validated
                make.keywords["every_n_train_steps"] = math.prod(_between_validations(settings, data))
        callbacks.append(made(f"callbacks.{name}", make))
        if not isinstance(callbacks[-1], pl.Callback):
            raise UserError(f"callbacks.{name} is no Lightning callback: correct its _target_.")
    return callbacks


def make_trainer(
    settings: Settings,
    folder: Path,
    callbacks: list[pl.Callback],
    logger: Any,
    data: FingerprintDataModule | None,
    earlier: Effort | None = None,
) -> pl.Trainer:
    """What `trainer` says holds. A setting that is null there is chosen here, or else left to Lightning."""
    given = {name: value for name, value in in_folder(settings["trainer"], folder).items() if value is not None}
    is_watched = sys.stdout.isatty() and multiprocessing.parent_process() is None
    chosen: dict[str, Any] = {
        "default_root_dir": folder,
        "enable_checkpointing": any(isinstance(each, Checkpoint) for each in callbacks),
        "enable_progress_bar": is_watched or any(isinstance(each, ProgressBar) for each in callbacks),
    }
    if data is not None:
        chosen |= _length(settings, given, data, earlier)
        chosen["precision"] = quickest_precision(
            given.get("accelerator", "auto"), data.batch_size * math.prod(data.input_shape)
        )
    make = create({"trainer": given}, "trainer", partial=True)
    unset = {name: value for name, value in chosen.items() if name not in given}
    trainer = new_trainer(make, callbacks=callbacks, logger=logger or False, **unset)
    if trainer.world_size > 1 or trainer.strategy.launcher is not None:
        raise UserError(ONE_DEVICE)
    return trainer


def _length(
    settings: Settings, given: dict[str, Any], data: FingerprintDataModule, earlier: Effort | None
) -> dict[str, Any]:
    """How long to train, and how often to validate. Whoever counts in epochs gets a validation after each."""
    chosen: dict[str, Any] = {}
    if not len(data.examples.validation):
        chosen["limit_val_batches"] = 0
    if earlier and earlier.converged is not None:  # a refit cannot stop early, so it takes as long as the first fit
        chosen["max_steps"] = earlier.steps
    if "max_epochs" in given:
        return chosen
    if "val_check_interval" not in given:
        chosen["check_val_every_n_epoch"] = _between_validations(settings, data)[0]
    steps = create(settings, "training").steps(data.num_examples, data.examples.provisional)
    return {"max_steps": steps, "max_epochs": -1} | chosen


def _between_validations(settings: Settings, data: FingerprintDataModule) -> tuple[int, int]:
    """The epochs, and the steps in each."""
    trainer, steps = settings["trainer"], math.ceil(data.num_examples / data.batch_size)
    limit = trainer.get("overfit_batches") or trainer.get("limit_train_batches") or 1.0
    steps = max(1, min(steps, limit) if isinstance(limit, int) else int(steps * limit))
    return math.ceil(settings["training"].get("validation_steps", 1) / steps), steps


def check_training(settings: Settings) -> None:
    """Refuse what would fail later, before anything is written."""
    if "trainer" not in settings:
        return
    trainer = settings["trainer"]
    for name, group in (("callbacks", "+callbacks.NAME._target_=…"), ("logger", "logger=…")):
        if name in trainer:
            raise UserError(f"trainer.{name} would replace a config group: write {group} instead.")
    for name in trainer.keys() & {"limit_test_batches", "limit_predict_batches"}:
        raise UserError(f"trainer.{name} has no effect, since a run answers every test scan: remove it.")
    devices = trainer.get("devices")
    if devices not in (1, "1") and not (isinstance(devices, list) and len(devices) == 1):
        raise UserError(ONE_DEVICE)
    create(settings, "training")
    optimizer = made("optimizer", create(settings, "optimizer", partial=True), [torch.zeros(1, 1, requires_grad=True)])
    if settings.get("scheduler"):
        made("scheduler", partial(new_scheduler, create(settings, "scheduler", partial=True), optimizer, lambda: 100))
    trial = make_trainer(settings, Path(), make_callbacks(settings, Path(), Path(), None), None, None)
    if settings.get("cuda_graphs"):
        check_graphs(trial)
    if path := settings.get("ckpt_path"):
        try:
            resumable = "optimizer_states" in torch.load(str(path), map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, TypeError, pickle.UnpicklingError):
            resumable = False
        if not resumable:
            raise UserError(
                f"ckpt_path is {path}, which is no training's checkpoint: name one in a run's checkpoints/."
            )
