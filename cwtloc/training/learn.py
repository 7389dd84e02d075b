"""Training a method on the training side of a survey."""

import logging
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from cwtloc.errors import UserError
from cwtloc.evaluation.predictions import prediction_table
from cwtloc.features.order import order_access_points
from cwtloc.models.classical import Classical
from cwtloc.survey.survey import Survey
from cwtloc.survey.upkeep import unsettled_access_points
from cwtloc.training.calibration import TUNED_BUFFERS, calibrate, scan_costs
from cwtloc.training.datamodule import FingerprintDataModule, thinned, truth_of
from cwtloc.training.devices import working_trainer
from cwtloc.training.method import Method
from cwtloc.training.module import KeepBest, PlaceClassifier
from cwtloc.training.parts import TrainingSide, with_copies
from cwtloc.training.pipeline import Model, Pipeline
from cwtloc.training.progress import Progress
from cwtloc.training.targets import make_places

TrainerFactory = Callable[..., pl.Trainer]


@dataclass(frozen=True)
class Learnt:
    """A trained model.

    Attributes:
        survey: What it was trained on, with any copies, and (scans,) `place_of_scan`.
        validation: Predictions for the validation scans, made before any refit; None without them.
        validation_distances: (scans,) from each of those to its nearest training scan, if there is a vote.
        budget: What training took: `steps`, `batch_size`, `parameters`, `examples` and `seconds`.
    """

    model: Model
    survey: Survey
    place_of_scan: np.ndarray
    budget: dict[str, Any]
    validation: pd.DataFrame | None = None
    validation_distances: np.ndarray | None = None


def build(survey: Survey, task: str, method: Method) -> tuple[Model, Survey, np.ndarray]:
    """An untrained model for these scans, the scans with their copies, and the place of each."""
    pl.seed_everything(method.seed, verbose=False)
    heard = survey.heard_access_points()
    if not heard:
        raise UserError(f"No access point is heard in the training scans of {survey.name}: check its readings.")
    recorded, survey = survey, with_copies(survey, method)
    places, place_of_scan = make_places(survey, task, method.decoding.max_places)
    if method.drop_unsettled:
        unsettled = set(unsettled_access_points(recorded, place_of_scan[: len(recorded)]))
        heard = [name for name in heard if name not in unsettled]
    access_points = order_access_points(heard, recorded.readings(heard), method.ap_order, method.seed)
    pipeline = Pipeline(method, task, len(access_points), places)
    return Model(pipeline, task, access_points, places), survey, place_of_scan


def learn(side: TrainingSide, method: Method, make_trainer: TrainerFactory, logger: Logger | None = None) -> Learnt:
    started = time.perf_counter()
    validation, predictions, distances = thinned(side.validation), None, None
    learnt = _train(side.train, validation, side.task, method, make_trainer, logger, "Training")
    model = learnt.model
    if len(validation):
        rssi = model.pipeline.capped(model.readings(validation))
        truth = truth_of(validation, model)
        weights = rssi.new_tensor(validation.labels["radius_weight"].tolist())
        calibrate(model.pipeline, rssi, truth, weights, method.decoding.smoothings, side.holdout.optimistic)
        predictions = prediction_table(validation, model.answers(validation))
        if model.pipeline.vote is not None:
            distances = model.pipeline.vote.nearest(rssi).strangeness.cpu().numpy()
    if method.refit and len(side.everything) > len(side.train):
        tuned = {name: value for name, value in model.pipeline.state_dict().items() if name in TUNED_BUFFERS}
        nothing = validation.take(np.arange(0))
        steps = learnt.budget["steps"] if method.schedule.patience else None
        learnt = _train(side.everything, nothing, side.task, method, make_trainer, None, "Final fit", steps)
        learnt.model.pipeline.load_state_dict(tuned, strict=False)
    budget = {**learnt.budget, "seconds": round(time.perf_counter() - started, 1)}
    return replace(learnt, budget=budget, validation=predictions, validation_distances=distances)


def _train(
    survey: Survey,
    validation: Survey,
    task: str,
    method: Method,
    make_trainer: TrainerFactory,
    logger: Logger | None,
    title: str,
    steps: int | None = None,
) -> Learnt:
    model, survey, places = build(survey, task, method)
    pipeline, schedule = model.pipeline, method.schedule
    callbacks: list[pl.Callback] = [Progress(title)]
    if schedule.patience and len(validation):
        callbacks.append(KeepBest(schedule.patience))
    steps = steps or schedule.steps(len(survey))
    trainer = new_trainer(make_trainer, steps, logger, callbacks, validate=len(validation) > 0)
    device = trainer.strategy.root_device
    pipeline.to(device)
    data = FingerprintDataModule(model, method, survey, places, validation)
    if fit_features := getattr(pipeline.features, "fit", None):
        fit_features(pipeline.normalise(data.rssi))

    if isinstance(pipeline.network, Classical):
        pipeline.network.fit(
            data.features_of(data.rssi),
            data.places,
            data.features_of(data.validation_rssi),
            lambda votes: float(scan_costs(pipeline.decoder, votes, data.validation_truth).mean()),
        )
    else:
        torch.set_flush_denormal(True)  # tiny probabilities would otherwise slow a CPU severalfold
        try:
            trainer.fit(PlaceClassifier(pipeline.train(), method, trainer.max_steps), datamodule=data)
        finally:
            torch.set_flush_denormal(False)
        pipeline.to(device)  # Lightning hands the module back on the CPU
        if not all(parameter.isfinite().all() for parameter in pipeline.parameters()):
            raise UserError("Training diverged: lower training.optimizer.lr.")
    if method.headroom_db is not None:
        pipeline.ceiling.copy_(data.rssi.nan_to_num(-math.inf).amax(dim=0) + method.headroom_db)
    if pipeline.vote is not None:
        pipeline.vote.remember(data.rssi, data.places)
    parameters = sum(parameter.numel() for parameter in pipeline.parameters())
    budget = {"steps": trainer.global_step, "batch_size": schedule.batch_size, "parameters": parameters}
    return Learnt(model, survey, places, {**budget, "examples": len(survey)})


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
