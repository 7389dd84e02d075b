"""`cwtloc rescore`: finished runs' scores again, from their checkpoints."""

import argparse

from omegaconf import DictConfig, OmegaConf

from cwtloc.errors import UserError
from cwtloc.locating.evaluation.scores import score
from cwtloc.research.comparison.pool import HEADLINE, format_score
from cwtloc.research.config.build import make_experiment
from cwtloc.research.config.running import FROM_PYTHON
from cwtloc.research.config.settings import plain_errors, resolved
from cwtloc.research.runs import record
from cwtloc.research.runs.identity import code_digest
from cwtloc.research.runs.run import predict_again


def run(options: argparse.Namespace) -> None:
    runs, damaged = record.readable_runs(options.runs)
    failures = [f"  {problem}" for problem in damaged]
    for finished in runs:
        try:
            with plain_errors():
                print(f"{finished.folder.name}: {_rescore(finished)}")
        except (UserError, OSError, RuntimeError) as error:
            failures.append(f"  {finished.folder}: {error}")
    if failures:
        raise UserError(
            "\n".join([f"{len(failures)} of {len(runs) + len(damaged)} runs could not be scored:", *failures])
        )


def _rescore(finished: record.Run) -> str:
    if finished.is_external:
        return "made outside cwtloc, so left as it is"
    settings = resolved(DictConfig(OmegaConf.load(finished.folder / record.CONFIG)))
    if str(settings["data"].get("path")).startswith(FROM_PYTHON):
        raise UserError("Its survey came from Python and is not stored: call cwtloc.train again.")
    experiment = make_experiment(settings)
    if experiment.survey.digest() != finished.record.hashes.data:
        raise UserError("Its survey has changed since it was trained: restore the data, or train again.")
    predictions = predict_again(experiment, finished.folder)
    if not predictions["scan"].equals(finished.predictions["scan"]):
        raise UserError("Its split now holds out other scans, which it may have trained on: train again.")
    metrics = {**finished.metrics, **score(predictions)}
    record.write_scores(finished.folder, predictions, metrics)
    record.finish(finished.folder, finished.record.model_copy(update={"scored_by": code_digest(settings)}))
    metric = HEADLINE[experiment.task]
    return f"{metric} {format_score(metrics[metric], metric)}, was {format_score(finished.metrics[metric], metric)}"
