"""`cwtloc train`: one experiment, or a sweep of them."""

import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from cwtloc.cli.hydra_help import help_as_text
from cwtloc.cli.sweep import JobResult
from cwtloc.config.running import run_config
from cwtloc.config.settings import CONFIG_DIR, plain_errors, resolved
from cwtloc.errors import UserError
from cwtloc.evaluation.scores import describe
from cwtloc.runs import record


def run(arguments: list[str]) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and `plain_errors` words the message
    sys.argv = ["cwtloc train", *arguments]
    with plain_errors(), help_as_text():
        hydra.main(config_path=str(CONFIG_DIR), config_name="config", version_base="1.3")(job)()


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
        f"{'Folder':<16}{os.path.relpath(run.folder)}",
    ]
    title = f"{facts.method.name} on {facts.survey.name} data, {facts.task} task, seed {facts.seed}"
    return "\n  ".join([f"\n{title}", *lines])
