"""`cwtloc train`: one run, a sweep of them, or a search."""

import math
import os
import traceback
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from cwtloc.errors import UserError
from cwtloc.locating.evaluation.scores import describe
from cwtloc.research.config.compose import Config
from cwtloc.research.config.settings import plain_errors
from cwtloc.research.launch import Command
from cwtloc.research.outcomes import Outcome, Outcomes
from cwtloc.research.running import Done, run_config
from cwtloc.research.runs.record import Run
from cwtloc.text import counted, tell

DIVERGED = "Training diverged, so it is scored as a blind guess: lower optimizer.lr."


def run(arguments: list[str]) -> None:
    command = Command("cwtloc train", "config", arguments)
    if command.shows():
        return
    if command.config.get("hparams_search"):
        from cwtloc.cli.search import search

        search(command)
    elif command.is_sweep:
        from cwtloc.cli.sweep import summarise

        folder = Path(command.config.hydra.sweep.dir)
        outcomes = Outcomes.within(folder)
        with summarise(outcomes, folder):
            command.run(partial(_job_of_sweep, outcomes, list(command.swept)))
    else:
        command.run(_only_job)


def _only_job(config: Any, hydra: Any, folder: Path) -> float:
    try:
        run = _job(config, hydra, folder).run
    except KeyboardInterrupt:
        tell("Interrupted. The same command goes on from the last checkpoint.")
        raise
    if run.metrics.get("diverged"):
        raise UserError(DIVERGED)
    return run.validation_error


def _job_of_sweep(outcomes: Outcomes, swept: Collection[str], config: Any, hydra: Any, folder: Path) -> float:
    """The validation error, for Hydra's sweepers. A failure is noted, not raised, so that the sweep goes on."""
    outcome, error = Outcome(folder=str(folder), overrides=" ".join(hydra.overrides.task)), math.nan
    outcomes.put(hydra.job.num, outcome)
    try:
        done = _job(config, hydra, folder, swept)
        outcome.error, outcome.unused, error = None, done.unused, done.run.validation_error
    except UserError as refusal:
        outcome.error = str(refusal)
    except Exception as failure:
        traceback.print_exc()
        outcome.error = f"{type(failure).__name__}: {failure}"
    outcomes.put(hydra.job.num, outcome)
    return error


def _job(config: Any, hydra: Any, folder: Path, swept: Collection[str] = ()) -> Done:
    try:
        with plain_errors():
            done = run_config(Config.of(config, hydra), folder, swept=swept)
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; it goes only if a refusal left it empty
    lines = _summary(done.run) + [f"{key} has no effect here, since {why}." for key, why in done.unused.items()]
    print(
        "\n  ".join(lines + ["Finished earlier, so not trained again; resume=false repeats it."] * done.is_earlier),
        flush=True,
    )
    return done


def _summary(run: Run) -> list[str]:
    facts, metrics = run.record, run.metrics
    title = (
        f"\n{facts.method.title or facts.method.name} on {facts.survey.name} data, {facts.task} task, seed {facts.seed}"
    )
    title += f", split seed {facts.split.settings['seed']}" * bool(facts.split.settings["seed"])
    steps = f" ({counted(facts.budget.epochs or 0, 'epoch')}, {counted(facts.budget.steps, 'step')})" * bool(
        facts.budget.steps
    )
    return [
        title + f", fold {run.fold}" * (run.fold is not None),
        *facts.survey.notes,
        f"Learnt from {metrics['n_train']:,} scans in {facts.budget.seconds:.0f} s{steps}; "
        f"tested on {metrics['n_test']:,}: {facts.split.how}{', which is optimistic' * facts.split.optimistic}.",
        *describe(metrics),
        *[f"{'On validation':<16}{_error(run, 'val')}"] * ("val_error" in metrics),
        f"{'On training':<16}{_error(run, 'train')}" + ", so it is underfitted" * metrics["underfitted"],
        f"{'Folder':<16}{os.path.relpath(run.folder)}",
        *["It reached its limit before early stopping, so it may not have converged."] * metrics["capped"],
        *[DIVERGED] * metrics["diverged"],
        *["This is a debugging run, which reports leave out."] * facts.debugging,
    ]


def _error(run: Run, part: str) -> str:
    error = run.metrics.get(f"{part}_error", math.nan)
    return f"mean error {error:.2f} m" if run.record.task == "position" else f"{1 - error:.1%} right"
