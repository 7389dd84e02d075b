"""Testing a fitted method, and writing its run's files."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.holdout.sides import TrainingSide, thinned
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.evaluation.scores import headline_scores
from cwtloc.locating.fitting.export import export_model
from cwtloc.locating.fitting.fit import Fit
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.research.config.build import Experiment, make_augment, make_method
from cwtloc.research.runs import record
from cwtloc.research.runs.checkpoint import load_checkpoint, save_checkpoint
from cwtloc.research.runs.commit import commits
from cwtloc.research.runs.facts import metrics_on_test, split_facts, survey_facts, tested
from cwtloc.research.runs.folder import RunFolder
from cwtloc.research.runs.samples import sample_features
from cwtloc.survey.splits import Holdout
from cwtloc.survey.survey import Survey

TRAINING_SCANS_SCORED = 1000  # enough for a standard error under 1.6 percentage points
TRIFLING_SHARE = 0.05  # of training scans wrong


def record_results(
    fitted: Fit,
    method: Method,
    experiment: Experiment,
    side: TrainingSide,
    test: Survey,
    holdout: Holdout,
    folder: RunFolder,
) -> record.Run:
    settings, survey, task, model = experiment.settings, experiment.survey, experiment.task, fitted.model
    started = time.perf_counter()
    answers = model.answers(test, method.track)
    budget = _budget(fitted, (time.perf_counter() - started) / len(test))
    predictions = tested(survey, test, answers, model.site.places)
    official = test.has("part") and (test.labels["part"] == "test").all()
    if not official and any(each.saw(survey.name) for each in model.estimators.values()):
        holdout = replace(holdout, how=f"{holdout.how}, which the matcher's pretraining saw", optimistic=True)
    metrics = {
        "n_train": side.recorded_scans,
        "n_validation": _validation_scans(fitted, method, side),
        **metrics_on_test(survey, experiment.rule, holdout, predictions),
        **_metrics("val", fitted.held_out.weighted() if fitted.held_out else None, task),
        **_metrics("train", _training_predictions(fitted), task),
    }
    efforts = [each.effort for each in model.estimators.values()]
    metrics["underfitted"] = budget.steps > 0 and is_underfitted(metrics, model)
    metrics["capped"] = any(each.converged is False for each in efforts)
    metrics["diverged"] = any(each.diverged for each in efforts)
    samples = sample_features(model, make_augment(settings), side.train, method.seed)
    save_checkpoint(model, folder.path / record.CHECKPOINT)
    np.savez_compressed(folder.path / record.SAMPLES, allow_pickle=False, **samples)
    record.write_scores(folder.path, predictions, metrics)
    if settings["export"] and not metrics["diverged"]:
        export_model(fitted, folder.path / record.MODEL)
    facts = record.Record(
        survey=survey_facts(test, len(model.site.access_points)),
        task=task,
        split=split_facts(holdout, settings["split"]),
        budget=budget,
        method=folder.method,
        seed=method.seed,
        hashes=folder.hashes,
        commits=commits(),
        study=folder.study,
        debugging=folder.is_debugging,
        finished=time.time(),
    )
    return folder.finish(facts)


def _validation_scans(fitted: Fit, method: Method, side: TrainingSide) -> int:
    if fitted.held_out is None:
        return 0
    return (
        len(fitted.held_out.predictions) if method.cross_validation else int((~side.validation.labels["is_copy"]).sum())
    )


def _budget(fitted: Fit, seconds_per_scan: float) -> record.Budget:
    efforts = [each.effort for each in fitted.model.estimators.values()]
    states = [each.state() for each in fitted.model.estimators.values()]
    stored = [values.nbytes for state in states for values in (state or {}).values()]
    return record.Budget(
        steps=sum(effort.steps for effort in efforts),
        epochs=sum(effort.epochs for effort in efforts),
        precision=next((effort.precision for effort in efforts if effort.precision), None),
        batch_size=max(effort.batch_size for effort in efforts),
        parameters=sum(effort.parameters for effort in efforts),
        examples=max(len(fitted.examples.survey), *(effort.examples for effort in efforts)),
        seconds=round(fitted.seconds, 2),
        seconds_per_scan=seconds_per_scan,
        stored_bytes=None if None in states else sum(stored),
    )


def _training_predictions(fitted: Fit) -> pd.DataFrame:
    scans = fitted.examples.survey
    scans = thinned(scans.take(~scans.labels["is_copy"].to_numpy()), TRAINING_SCANS_SCORED)
    return prediction_table(scans, fitted.model.answers(scans), fitted.model.site.places)


def _metrics(prefix: str, predictions: pd.DataFrame | None, task: str) -> dict[str, float]:
    if predictions is None:
        return {}
    metrics = headline_scores(predictions)
    # One name for any task, which searches minimise.
    if task != "position":
        metrics["error"] = 1 - metrics[f"{task}_accuracy"]
    elif "mean_error_m" in metrics:
        metrics["error"] = metrics["mean_error_m"]
    return {f"{prefix}_{name}": value for name, value in metrics.items()}


def is_underfitted(metrics: dict[str, Any], model: Model) -> bool:
    """Whether it errs on its own training scans, by more than a trifle and over half as much as on validation."""
    trifle = model.site.places.spacing_m if model.site.task == "position" else TRIFLING_SHARE
    return bool(metrics.get("train_error", 0) > max(trifle, metrics.get("val_error", 0) / 2))


def predict_again(experiment: Experiment, folder: Path) -> pd.DataFrame:
    """A finished run's test predictions, from its checkpoint."""
    method, test = make_method(experiment.settings), experiment.split()[1]
    model = load_checkpoint(folder / record.CHECKPOINT, method)
    return tested(experiment.survey, test, model.answers(test, method.track), model.site.places)
