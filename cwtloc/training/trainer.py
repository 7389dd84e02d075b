"""Running Lightning's Trainer quietly on one device, and reading off how it went."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Effort
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.devices import working_trainer
from cwtloc.training.module import PlaceClassifier

LAST = "last.ckpt"
# Lightning's warnings of things that are meant here.
_EXPECTED = (
    "GPU available but not used",
    "The `srun` command",
    "is smaller than the logging interval",
    "exists and is not empty",
    "AccumulateGrad node's stream",  # of CUDA graphs, which are recorded on a stream of their own
    "ReduceLROnPlateau conditioned on metric",
    r"isinstance\(treespec, LeafSpec\)",
)


def new_trainer(make_trainer: Callable[..., pl.Trainer], **settings: Any) -> pl.Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)  # hardware banners and tips
    warnings.filterwarnings("ignore", message=f".*({'|'.join(_EXPECTED)})")
    # One device needs no cluster, and Slurm's would take over submitit's signals.
    plugins = getattr(make_trainer, "keywords", {}).get("plugins") or []
    plugins = [*(plugins if isinstance(plugins, list) else [plugins]), LightningEnvironment()]
    try:
        return working_trainer(make_trainer, plugins=plugins, **settings)
    except UserError:
        raise
    except (MisconfigurationException, ValueError, TypeError, RuntimeError, ImportError) as error:
        cause = " ".join(str(error).split(". ")[0].split()).rstrip(".")
        raise UserError(f"The trainer cannot start ({cause}): correct `trainer` or `callbacks`.") from error


def run_fit(
    trainer: pl.Trainer, module: pl.LightningModule, data: pl.LightningDataModule, ckpt_path: Path | None = None
) -> None:
    try:
        trainer.fit(module, datamodule=data, ckpt_path=ckpt_path)
    except (MisconfigurationException, RuntimeError) as error:
        if not (isinstance(error, MisconfigurationException) or str(error).startswith("Early stopping")):
            raise
        raise UserError(f"Lightning refuses these settings: {' '.join(str(error).split())}") from error
    except SystemExit as stop:  # Lightning's answer to Ctrl-C and to SIGTERM, the latter with status 0
        raise KeyboardInterrupt from stop


def resume_from(trainer: pl.Trainer, checkpoints: Path, named: str | None) -> Path | None:
    """An interrupted run's own last checkpoint, or else the one that was named."""
    if not (own := checkpoints / LAST).exists():
        return Path(str(named)) if named else None
    content = torch.load(own, map_location="cpu", weights_only=True)
    if any(state.get("stopped_epoch") for state in content["callbacks"].values()):  # Lightning would train on
        trainer.fit_loop.epoch_loop.max_steps = content["global_step"]
    return own


def fit_and_keep_best(
    trainer: pl.Trainer, model: PlaceClassifier, data: FingerprintDataModule, ckpt_path: Path | None
) -> None:
    """The model ends with the weights that the first ModelCheckpoint scored best, or else with its last."""
    run_fit(trainer, model, data, ckpt_path)
    if not isinstance(keeper := trainer.checkpoint_callback, ModelCheckpoint) or getattr(
        trainer, "fast_dev_run", False
    ):
        return
    if keeper.save_last or keeper.monitor == "step":  # Lightning renews it only along with a better checkpoint
        trainer.save_checkpoint(Path(keeper.dirpath or "", LAST))
    if keeper.monitor not in (None, "step") and keeper.best_model_score is not None:
        best = torch.load(keeper.best_model_path, map_location="cpu", weights_only=True)
        model.load_state_dict(best["state_dict"])
        data.use_features_of(best["features"])


def outcome(trainer: pl.Trainer, model: PlaceClassifier, data: FingerprintDataModule) -> Effort:
    stoppers = [each for each in trainer.early_stopping_callbacks if isinstance(each, EarlyStopping)]
    return Effort(
        steps=trainer.global_step,
        batch_size=data.batch_size,
        parameters=sum(each.numel() for module in (model, data.extractor) for each in module.parameters()),
        examples=len(data.rssi),
        epochs=trainer.current_epoch,
        precision=str(trainer.precision),
        converged=any(each.stopped_epoch for each in stoppers) if stoppers else None,
    )
