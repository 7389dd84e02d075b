"""One run, from its config to its record. `python train.py` and `cwtloc.train` both end here."""

from functools import partial
from pathlib import Path

import pytorch_lightning as pl

from cwtloc.estimators.protocol import Effort, Examples
from cwtloc.holdout.fit import check, fit_method
from cwtloc.models.pipeline import Recipe
from cwtloc.research.config.build import Experiment, make_method
from cwtloc.research.config.loggers import log_results, logger_factories, open_loggers
from cwtloc.research.config.settings import Settings, create
from cwtloc.research.config.trainer import check_training, make_callbacks, make_optimisation, make_trainer
from cwtloc.research.runs.folder import RunFolder
from cwtloc.research.runs.results import record_results
from cwtloc.survey.survey import Survey
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.estimator import Trained
from cwtloc.training.module import PlaceClassifier
from cwtloc.training.trainer import fit_and_keep_best, outcome, resume_from


def train(settings: Settings, experiment: Experiment, folder: RunFolder) -> float:
    """Split, fit, test and record. Returns the validation error, which searches and sweepers minimise."""
    side, test, holdout = experiment.split()
    pl.seed_everything(settings["seed"], verbose=False)
    method = make_method(settings, partial(train_network, settings, folder.path, test), to_export=settings["export"])
    check(side, method)
    check_training(settings)
    loggers = logger_factories(settings, folder)
    folder.start()
    with open_loggers(loggers, experiment, folder) as logger:
        fitted = fit_method(side, method, logger)  # trains any network by `train_network`, then fuses and calibrates
        run = record_results(fitted, method, experiment, side, test, holdout, folder)
        log_results(logger, run)
    return run.validation_error


def train_network(
    settings: Settings, folder: Path, test: Survey | None, recipe: Recipe, examples: Examples, earlier: Effort | None
) -> Trained:
    """Lightning's part. With `refit=true` it runs again on all the scans, and `earlier` is what the first time took."""
    pl.seed_everything(examples.seed, verbose=False)
    schedule = create(settings, "training")
    data = FingerprintDataModule(
        examples,
        recipe.features,
        augment=recipe.augment,
        normalise=recipe.normalise,
        test=test,
        decoding=create(settings, "decode"),
        batch_size=schedule.batch_size,
        balance=schedule.balance,
        seed=examples.seed,
    )
    network = recipe.model(input_shape=data.input_shape, num_places=data.num_places)
    model = PlaceClassifier(network, **make_optimisation(settings, data))
    checkpoints = folder / "checkpoints" / ("refit" if earlier else "")
    callbacks = make_callbacks(settings, folder, checkpoints, data)
    trainer = make_trainer(settings, folder, callbacks, examples.logger, data, earlier)
    fit_and_keep_best(
        trainer, model, data, resume_from(trainer, checkpoints, None if earlier else settings.get("ckpt_path"))
    )
    effort = outcome(trainer, model, data)
    if test is not None and not examples.provisional:
        trainer.test(model, data, verbose=False)
    return Trained(model, data, effort)
