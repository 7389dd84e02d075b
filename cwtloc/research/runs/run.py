"""One run: split, fit, test, and write the folder."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.evaluation.scores import score
from cwtloc.locating.fitting.export import export_model
from cwtloc.locating.fitting.fit import Fit, check, fit, require_exportable
from cwtloc.locating.fitting.holdout import hold_out_test, hold_out_validation, thinned
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.research.runs import record
from cwtloc.research.runs.checkpoint import load_checkpoint, save_checkpoint
from cwtloc.research.runs.facts import metrics_on_test, split_facts, survey_facts, tested
from cwtloc.research.runs.logs import CsvLog, Dashboard, WandbLog
from cwtloc.research.runs.samples import sample_features
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey

TRAINING_SCANS_SCORED = 1000
TRIFLING_SHARE = 0.05  # of training scans wrong


@dataclass(frozen=True)
class Experiment:
    """A method on a survey."""

    survey: Survey
    task: str
    rule: SplitRule
    method: Method


class PreparedRun:
    """An experiment that has been split and checked, ready to fit."""

    def __init__(self, experiment: Experiment, export: bool) -> None:
        self.experiment, self.export = experiment, export
        task, rule, method = experiment.task, experiment.rule, experiment.method
        training, self.test, self.holdout = hold_out_test(experiment.survey, task, rule, method)
        self.side = hold_out_validation(training, task, rule, method)
        if export:
            require_exportable(method)
        check(self.side, method)

    def execute(
        self,
        folder: Path,
        log: CsvLog | WandbLog,
        method: record.MethodFacts,
        study: record.StudyFacts | None,
        hashes: record.Hashes,
        settings: dict[str, Any],
    ) -> record.Run:
        experiment, side, survey = self.experiment, self.side, self.experiment.survey
        case = f"{survey.name}, {experiment.task}, split {experiment.rule.name}"
        dashboard = Dashboard(method.title or method.name, case, experiment.method.seed, method.choices, settings)
        with log.open(folder, dashboard) as logger:
            fitted = fit(side, experiment.method, logger)
            model, holdout, budget = fitted.model, self.holdout, _budget(fitted)
            predictions = tested(
                survey, self.test, model.answers(self.test, experiment.method.track), model.site.places
            )
            official = self.test.has("part") and (self.test.labels["part"] == "test").all()
            if not official and any(each.saw(survey.name) for each in model.estimators.values()):
                holdout = replace(holdout, how=f"{holdout.how}, which the matcher's pretraining saw", optimistic=True)
            metrics = {
                "n_train": side.recorded_scans,
                "n_validation": int((~side.validation.labels["is_copy"]).sum()) if len(side.validation) else 0,
                **metrics_on_test(survey, experiment.rule, holdout, predictions),
                **_metrics("val", fitted.validation, experiment.task),
                **_metrics("train", _training_predictions(fitted), experiment.task),
            }
            metrics["underfitted"] = budget.steps > 0 and is_underfitted(metrics, model)
            samples = sample_features(model, experiment.method, side.train)
            save_checkpoint(fitted.model, folder / record.CHECKPOINT)
            np.savez_compressed(folder / record.SAMPLES, allow_pickle=False, **samples)
            record.write_scores(folder, predictions, metrics)
            if self.export:
                export_model(fitted, folder / record.MODEL)
            log.results(metrics, predictions, samples)
        facts = record.Record(
            survey=survey_facts(self.test, len(model.site.access_points)),
            task=experiment.task,
            split=split_facts(holdout, settings["split"]),
            budget=budget,
            method=method,
            seed=experiment.method.seed,
            hashes=hashes,
            study=study,
            finished=time.time(),
        )
        return record.finish(folder, facts)


def _budget(fitted: Fit) -> record.Budget:
    efforts = [estimator.effort for estimator in fitted.model.estimators.values()]
    return record.Budget(
        steps=sum(effort.steps for effort in efforts),
        batch_size=max(effort.batch_size for effort in efforts),
        parameters=sum(effort.parameters for effort in efforts),
        examples=len(fitted.examples.survey),
        seconds=round(fitted.seconds, 1),
    )


def _training_predictions(fitted: Fit) -> pd.DataFrame:
    scans = fitted.examples.survey
    scans = thinned(scans.take(~scans.labels["is_copy"].to_numpy()), TRAINING_SCANS_SCORED)
    return prediction_table(scans, fitted.model.answers(scans), fitted.model.site.places)


def _metrics(prefix: str, predictions: pd.DataFrame | None, task: str) -> dict[str, float]:
    if predictions is None:
        return {}
    scores = score(predictions)
    metrics = {name: value for name, value in scores.items() if name.endswith(("accuracy", "mean_error_m"))}
    # One name for any task, which searches minimise.
    if task != "position":
        metrics["error"] = 1 - scores[f"{task}_accuracy"]
    elif "mean_error_m" in scores:
        metrics["error"] = scores["mean_error_m"]
    return {f"{prefix}_{name}": value for name, value in metrics.items()}


def is_underfitted(metrics: dict[str, Any], model: Model) -> bool:
    """Whether it errs on its own training scans, by more than a trifle and over half as much as on validation."""
    trifle = model.site.places.spacing_m if model.site.task == "position" else TRIFLING_SHARE
    return bool(metrics.get("train_error", 0) > max(trifle, metrics.get("val_error", 0) / 2))


def predict_again(experiment: Experiment, folder: Path) -> pd.DataFrame:
    """A finished run's test predictions, from its checkpoint."""
    _, test, _ = hold_out_test(experiment.survey, experiment.task, experiment.rule, experiment.method)
    model = load_checkpoint(folder / record.CHECKPOINT, experiment.method)
    return tested(experiment.survey, test, model.answers(test, experiment.method.track), model.site.places)
