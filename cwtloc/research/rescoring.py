"""Scoring a finished run again from its checkpoint."""

import yaml

from cwtloc.errors import UserError
from cwtloc.locating.evaluation.scores import score
from cwtloc.research.config.build import make_experiment
from cwtloc.research.config.effect import without_unused
from cwtloc.research.config.settings import plain_errors
from cwtloc.research.running import FROM_PYTHON
from cwtloc.research.runs import record
from cwtloc.research.runs.identity import code_hashes, digest
from cwtloc.research.runs.migrations import migrated_settings
from cwtloc.research.runs.results import predict_again


def rescore(run: record.Run) -> record.Run:
    stored = yaml.safe_load((run.folder / record.CONFIG).read_bytes())
    if str(stored["data"].get("path")).startswith(FROM_PYTHON):
        raise UserError("Its survey came from Python and is not stored: call cwtloc.train again.")
    with plain_errors():
        settings = without_unused(migrated_settings(stored, run.record.format_version))[0]
        experiment = make_experiment(settings)
        if experiment.survey.digest() != run.record.hashes.data:
            raise UserError("Its survey has changed since it was trained: restore the data, or train again.")
        predictions = predict_again(experiment, run.folder)
    if not predictions["scan"].equals(run.predictions["scan"]):
        raise UserError("Its split now holds out other scans, which it may have trained on: train again.")
    record.write_scores(run.folder, predictions, {**run.metrics, **score(predictions)})
    return record.finish(run.folder, run.record.model_copy(update={"scored_by": digest(code_hashes(settings))}))
