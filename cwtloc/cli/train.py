"""`cwtloc train`: one experiment, or a sweep of them."""

import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from cwtloc.cli import naming
from cwtloc.cli.config import CONFIG_DIR, create, make_experiment, plain_errors, resolved
from cwtloc.cli.hydra_help import help_as_text
from cwtloc.cli.outcomes import Outcome
from cwtloc.cli.provenance import fingerprint
from cwtloc.errors import UserError
from cwtloc.evaluation import record
from cwtloc.evaluation.scores import describe

# At import, because a launcher's workers name their folders too.
OmegaConf.register_new_resolver("run_folder", naming.run_folder, replace=True)


def train(arguments: list[str]) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and `plain_errors` words the message
    sys.argv = ["cwtloc train", *arguments]
    with plain_errors(), help_as_text():
        hydra.main(config_path=str(CONFIG_DIR), config_name="config", version_base="1.3")(job)()


def job(config: DictConfig) -> Outcome:
    """Run one config. A failure is returned, not raised, so that the rest of a sweep goes on."""
    runtime = HydraConfig.get()
    folder, error = Path(runtime.runtime.output_dir), None
    try:
        with plain_errors():
            _run(resolved(config), runtime, folder)
    except UserError as refusal:
        error = str(refusal)
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; it goes only if still empty
    except Exception as failure:
        traceback.print_exc()
        error = f"{type(failure).__name__}: {failure}"
    return Outcome(folder=str(folder), overrides=" ".join(runtime.overrides.task), error=error)


def _run(settings: dict[str, Any], runtime: Any, folder: Path) -> None:
    experiment = make_experiment(settings)
    hashes = fingerprint(settings, experiment.survey)
    name, seed = naming.method_name(runtime, settings), settings["seed"]
    finished = record.Run.load(folder) if (folder / record.RECORD).exists() else None
    if (
        finished and settings["resume"] and (finished.record["hashes"], finished.record["seed"]) == (hashes, seed)
    ) and (not settings["export"] or (folder / record.MODEL).exists()):
        print(f"{_summary(finished)}\n  Finished earlier, so not trained again; resume=false repeats it.")
        return

    from cwtloc.training.logs import RunIdentity
    from cwtloc.training.run import PreparedRun

    prepared, log = PreparedRun(experiment, settings["export"]), create(settings, "logger")
    if finished:
        print(f"The earlier run in this folder is kept in {record.set_aside(folder)}")
    OmegaConf.save(settings, folder / record.CONFIG)
    choices = naming.group_choices(runtime, settings)
    case = f"{experiment.survey.name}, {experiment.task}, split {experiment.rule.name}"
    facts = prepared.execute(folder, log, RunIdentity(name, case, seed, choices, settings))
    facts["split"]["settings"] = settings["split"]
    method = {"name": name, "choices": choices, "settings": naming.method_settings(settings)}
    record.finish(folder, {**facts, "method": method, "seed": seed, "hashes": hashes})
    print(_summary(record.Run.load(folder)), flush=True)


def _summary(run: record.Run) -> str:
    facts, metrics = run.record, run.metrics
    caveat = ", which is optimistic" if facts["split"]["optimistic"] else ""
    lines = [
        *facts["survey"]["notes"],
        f"Learnt from {metrics['n_train']:,} scans in {facts['budget']['seconds']:.0f} s; "
        f"tested on {metrics['n_test']:,}: {facts['split']['how']}{caveat}.",
        *describe(metrics),
        f"{'Folder':<16}{os.path.relpath(run.folder)}",
    ]
    title = f"{facts['method']['name']} on {facts['survey']['name']} data, {facts['task']} task, seed {facts['seed']}"
    return "\n  ".join([f"\n{title}", *lines])
