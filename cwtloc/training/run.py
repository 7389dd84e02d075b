"""One run: split, train, test, and write the folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.evaluation import record
from cwtloc.evaluation.predictions import prediction_table
from cwtloc.evaluation.scores import score
from cwtloc.models.classical import Classical
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey
from cwtloc.training.learn import TrainerFactory, build, learn
from cwtloc.training.logs import CsvLog, RunIdentity, WandbLog
from cwtloc.training.method import Method
from cwtloc.training.parts import TrainingSide, hold_out_test, hold_out_validation
from cwtloc.training.pipeline import Model
from cwtloc.training.samples import sample_features


@dataclass(frozen=True)
class Experiment:
    """A method on a survey."""

    survey: Survey
    task: str
    rule: SplitRule
    method: Method
    make_trainer: TrainerFactory

    def check(self, side: TrainingSide, export: bool) -> None:
        """Build everything once, so that an impossible request stops before anything is written."""
        network = build(side.train, self.task, self.method)[0].pipeline.network
        if isinstance(network, Classical) and export:
            raise UserError("Only networks export to ONNX, not kNN or trees: drop export=true or use model=mlp.")
        if isinstance(network, Classical) and self.method.alters_batches:
            raise UserError("kNN and trees have no batches to alter: use augment=none or augment=awgn.")


class PreparedRun:
    """An experiment that has been split and checked, ready to train."""

    def __init__(self, experiment: Experiment, export: bool) -> None:
        self.experiment, self.export = experiment, export
        task, rule, method = experiment.task, experiment.rule, experiment.method
        training, self.test, self.holdout = hold_out_test(experiment.survey, task, rule, method)
        self.side = hold_out_validation(training, task, rule, method)
        experiment.check(self.side, export)

    def execute(self, folder: Path, log: CsvLog | WandbLog, identity: RunIdentity) -> dict[str, Any]:
        """Train and test. Returns what the run's record should say of it."""
        experiment, side = self.experiment, self.side
        with log.open(folder, identity) as logger:
            learnt = learn(side, experiment.method, experiment.make_trainer, logger)
            predictions = prediction_table(self.test, learnt.model.answers(self.test))
            metrics = {
                "n_train": side.recorded_scans,
                "n_validation": int((~side.validation.labels["is_copy"]).sum()) if len(side.validation) else 0,
                "n_test": int((~predictions["is_copy"]).sum()),
                **score(predictions),
                **_validation_metrics(learnt.validation, experiment.task),
                "simulated": experiment.survey.simulated,
                "leaky": experiment.rule.name == "leaky",
                "optimistic": self.holdout.optimistic,
            }
            samples = sample_features(learnt.model, experiment.method, side.train)
            learnt.model.save(folder / record.CHECKPOINT)
            np.savez_compressed(folder / record.SAMPLES, allow_pickle=False, **samples)
            record.write_scores(folder, predictions, metrics)
            if self.export:
                from cwtloc.training.export import export_model

                export_model(learnt, side, folder / record.MODEL)
            log.results(metrics, predictions, samples)
        survey = experiment.survey
        return {
            "survey": {
                "name": survey.name,
                "simulated": survey.simulated,
                "degrees": survey.degrees,
                "access_points": len(learnt.model.access_points),
                "plan": survey.plan,
                "notes": list(self.test.notes),
            },
            "task": experiment.task,
            "split": {"name": experiment.rule.name, "how": self.holdout.how, "optimistic": self.holdout.optimistic},
            "budget": learnt.budget,
        }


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
    return prediction_table(test, Model.load(folder / record.CHECKPOINT, experiment.method).answers(test))
