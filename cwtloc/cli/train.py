"""`cwtloc train`: one experiment, or a sweep of them."""

import math
import os
import traceback
from contextlib import suppress
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from cwtloc.cli.sweep import JobResult
from cwtloc.errors import UserError
from cwtloc.locating.evaluation.scores import describe
from cwtloc.research.config.running import run_config
from cwtloc.research.config.settings import plain_errors, resolved
from cwtloc.research.launch import launch
from cwtloc.research.runs import record


def run(arguments: list[str]) -> None:
    launch("cwtloc train", "config", job, arguments)


def job(config: DictConfig) -> JobResult:
    """Run one config. A failure is returned, not raised, so that the rest of a sweep goes on."""
    runtime = HydraConfig.get()
    folder, error = Path(runtime.runtime.output_dir), None
    try:
        with plain_errors():
            finished, skipped = run_config(resolved(config), runtime, folder)
        print(
            _summary(finished) + skipped * "\n  Finished earlier, so not trained again; resume=false repeats it.",
            flush=True,
        )
    except UserError as refusal:
        error = str(refusal)
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; it goes only if still empty
    except Exception as failure:
        traceback.print_exc()
        error = f"{type(failure).__name__}: {failure}"
    return JobResult(folder=str(folder), overrides=" ".join(runtime.overrides.task), error=error)


def _summary(run: record.Run) -> str:
    facts, metrics = run.record, run.metrics
    caveat = ", which is optimistic" if facts.split.optimistic else ""
    lines = [
        *facts.survey.notes,
        f"Learnt from {metrics['n_train']:,} scans in {facts.budget.seconds:.0f} s; "
        f"tested on {metrics['n_test']:,}: {facts.split.how}{caveat}.",
        *describe(metrics),
        f"{'On training':<16}{_on_training(run)}",
        f"{'Folder':<16}{os.path.relpath(run.folder)}",
    ]
    title = (
        f"{facts.method.title or facts.method.name} on {facts.survey.name} data, {facts.task} task, seed {facts.seed}"
    )
    title += f", split seed {facts.split.settings['seed']}" * bool(facts.split.settings["seed"])
    return "\n  ".join([f"\n{title}" + f", fold {run.fold}" * (run.fold is not None), *lines])


def _on_training(run: record.Run) -> str:
    error = run.metrics.get("train_error", math.nan)
    text = f"mean error {error:.2f} m" if run.record.task == "position" else f"{1 - error:.1%} right"
    return text + ", so it is underfitted" * run.metrics["underfitted"]
