"""One run: split, fit, test, and write the folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.evaluation.predictions import prediction_table
from cwtloc.evaluation.scores import score
from cwtloc.fitting.export import export_model
from cwtloc.fitting.fit import Fit, check, fit, require_exportable
from cwtloc.fitting.holdout import hold_out_test, hold_out_validation
from cwtloc.fitting.method import Method
from cwtloc.runs import record
from cwtloc.runs.checkpoint import load_checkpoint, save_checkpoint
from cwtloc.runs.logs import CsvLog, Dashboard, WandbLog
from cwtloc.runs.samples import sample_features
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey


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
        hashes: record.Hashes,
        settings: dict[str, Any],
    ) -> record.Run:
        experiment, side, survey = self.experiment, self.side, self.experiment.survey
        case = f"{survey.name}, {experiment.task}, split {experiment.rule.name}"
        with log.open(folder, Dashboard(method.name, case, experiment.method.seed, method.choices, settings)) as logger:
            fitted = fit(side, experiment.method, logger)
            predictions = prediction_table(self.test, fitted.model.answers(self.test), fitted.model.site.places)
            holdout = self.holdout
            official = self.test.has("part") and (self.test.labels["part"] == "test").all()
            if not official and any(each.saw(survey.name) for each in fitted.model.estimators.values()):
                holdout = replace(holdout, how=f"{holdout.how}, which the matcher's pretraining saw", optimistic=True)
            metrics = {
                "n_train": side.recorded_scans,
                "n_validation": int((~side.validation.labels["is_copy"]).sum()) if len(side.validation) else 0,
                "n_test": int((~predictions["is_copy"]).sum()),
                **score(predictions),
                **_validation_metrics(fitted.validation, experiment.task),
                "simulated": survey.simulated,
                "leaky": experiment.rule.name == "leaky",
                "optimistic": holdout.optimistic,
            }
            samples = sample_features(fitted.model, experiment.method, side.train)
            save_checkpoint(fitted.model, folder / record.CHECKPOINT)
            np.savez_compressed(folder / record.SAMPLES, allow_pickle=False, **samples)
            record.write_scores(folder, predictions, metrics)
            if self.export:
                export_model(fitted, folder / record.MODEL)
            log.results(metrics, predictions, samples)
        facts = record.Record(
            survey=record.SurveyFacts(
                name=survey.name,
                simulated=survey.simulated,
                degrees=survey.degrees,
                access_points=len(fitted.model.site.access_points),
                plan=survey.plan,
                notes=list(self.test.notes),
            ),
            task=experiment.task,
            split=record.SplitFacts(
                name=experiment.rule.name,
                how=holdout.how,
                optimistic=holdout.optimistic,
                settings=settings["split"],
            ),
            budget=_budget(fitted),
            method=method,
            seed=experiment.method.seed,
            hashes=hashes,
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


def _validation_metrics(predictions: pd.DataFrame | None, task: str) -> dict[str, float]:
    if predictions is None:
        return {}
    scores = score(predictions)
    metrics = {f"val_{name}": value for name, value in scores.items() if name.endswith(("accuracy", "mean_error_m"))}
    # One name for any task, which searches minimise.
    if task != "position":
        metrics["val_error"] = 1 - scores[f"{task}_accuracy"]
    elif "mean_error_m" in scores:
        metrics["val_error"] = scores["mean_error_m"]
    return metrics


def predict_again(experiment: Experiment, folder: Path) -> pd.DataFrame:
    """A finished run's test predictions, from its checkpoint."""
    _, test, _ = hold_out_test(experiment.survey, experiment.task, experiment.rule, experiment.method)
    model = load_checkpoint(folder / record.CHECKPOINT, experiment.method)
    return prediction_table(test, model.answers(test), model.site.places)
