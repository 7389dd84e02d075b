"""Lightning's Trainer, set up for one quiet run on one device."""

import logging
import warnings
from collections.abc import Callable

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from cwtloc.errors import UserError
from cwtloc.training.devices import working_trainer

TrainerFactory = Callable[..., pl.Trainer]


def check_device(make_trainer: TrainerFactory) -> None:
    try:
        new_trainer(make_trainer, 1, None, [], validate=False)
    except UserError:
        raise
    except (MisconfigurationException, ValueError) as error:
        cause = str(error).split(". ")[0].rstrip(".")
        raise UserError(f"The trainer cannot start ({cause}): use trainer.accelerator=auto.") from error


def new_trainer(
    make_trainer: TrainerFactory, steps: int, logger: Logger | None, callbacks: list[pl.Callback], validate: bool
) -> pl.Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)  # hardware banners and tips
    warnings.filterwarnings("ignore", module=r"pytorch_lightning\.utilities\._pytree")
    warnings.filterwarnings("ignore", message=r".*(GPU available but not used|The `srun` command).*")
    # A `trainer.max_steps` that the user added caps the schedule's.
    steps = min(steps, getattr(make_trainer, "keywords", {}).get("max_steps", steps))
    return working_trainer(
        make_trainer,
        max_steps=steps,
        logger=logger or False,
        callbacks=callbacks,
        limit_val_batches=None if validate else 0,
        num_sanity_val_steps=0,
        log_every_n_steps=1,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        # One device needs no cluster, and Slurm's would take over submitit's signals.
        plugins=[LightningEnvironment()],
    )


def train(trainer: pl.Trainer, module: pl.LightningModule, data: pl.LightningDataModule) -> None:
    torch.set_flush_denormal(True)  # tiny probabilities would otherwise slow a CPU severalfold
    try:
        trainer.fit(module, datamodule=data)
    finally:
        torch.set_flush_denormal(False)
