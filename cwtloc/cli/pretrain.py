"""`cwtloc pretrain`: the matcher's weights, from the public surveys and simulated homes."""

import time
from pathlib import Path

from omegaconf import DictConfig

from cwtloc.research.config.settings import create, resolved
from cwtloc.research.launch import launch
from cwtloc.research.runs.identity import code_digest


def run(arguments: list[str]) -> None:
    launch("cwtloc pretrain", "pretrain", job, arguments)


def job(config: DictConfig) -> None:
    from cwtloc.pretraining.pretrain import pretrain

    settings, started = resolved(config), time.perf_counter()
    folder, output = Path(settings["runs_dir"]), Path(settings["output"])
    losses = pretrain(
        output,
        episodes_dir=Path(settings["episodes_dir"] or folder / f"episodes-{code_digest({})}"),
        curves_dir=folder / "curves",
        make_network=create(settings, "network", partial=True),
        optimizer=create(settings, "optimizer", partial=True),
        make_trainer=create(settings, "trainer", partial=True),
        **{name: settings[name] for name in ("episodes", "leave_out", "workers", "steps", "batch_size", "seed")},
    )
    told = ", ".join(f"{name} {value:.4f}" for name, value in losses.items())
    minutes = (time.perf_counter() - started) / 60
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.2f} MB) in {minutes:.1f} minutes; {told}.")
