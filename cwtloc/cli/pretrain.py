"""`cwtloc pretrain`: the matcher's weights, from the public surveys and simulated homes."""

import time
from pathlib import Path
from typing import Any

from cwtloc.research.config.settings import create, resolved, written
from cwtloc.research.launch import Command
from cwtloc.research.runs.identity import digest
from cwtloc.research.runs.sources import module_hashes


def run(arguments: list[str]) -> None:
    command = Command("cwtloc pretrain", "pretrain", arguments)
    if not command.shows():
        command.run(_job)


def _job(config: Any, hydra: Any, folder: Path) -> None:
    from cwtloc.pretraining.pretrain import pretrain

    settings, started = resolved(written(config)), time.perf_counter()
    output, code = Path(settings["output"]), digest(module_hashes(["cwtloc.pretraining.store"]))
    losses = pretrain(
        output,
        episodes_dir=Path(settings["episodes_dir"] or folder / f"episodes-{code}"),
        curves_dir=folder / "curves",
        make_network=create(settings, "network", partial=True),
        optimizer=create(settings, "optimizer", partial=True),
        make_trainer=create(settings, "trainer", partial=True),
        **{name: settings[name] for name in ("episodes", "leave_out", "workers", "steps", "batch_size", "seed")},
    )
    told = ", ".join(f"{name} {value:.4f}" for name, value in losses.items())
    minutes = (time.perf_counter() - started) / 60
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.2f} MB) in {minutes:.1f} minutes; {told}.")
