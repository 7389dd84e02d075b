"""Pretraining from end to end: episodes, training, and the weights file."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import pytorch_lightning as pl
import torch
from pydantic import NonNegativeInt, PositiveInt
from pytorch_lightning.loggers import CSVLogger

from cwtloc.checks import Seed, checked
from cwtloc.errors import UserError
from cwtloc.estimators.matcher.retrieval import EVIDENCE
from cwtloc.estimators.matcher.weights import METADATA_KEY
from cwtloc.files import atomic_path
from cwtloc.models.tracing import trace
from cwtloc.pretraining.module import EpisodeDataModule, MatcherPretraining
from cwtloc.pretraining.network import MatcherNetwork
from cwtloc.pretraining.sites import CREDITS, SITES
from cwtloc.pretraining.store import episode_parts
from cwtloc.runtime import Arrays, open_session
from cwtloc.training.trainer import new_trainer, run_fit

ROUNDS = 10
VALIDATION_STRIDE = 5


@checked
def pretrain(
    output: Path,
    episodes: Mapping[str, NonNegativeInt],
    leave_out: Sequence[str],
    episodes_dir: Path,
    workers: PositiveInt,
    make_network: Callable[[], MatcherNetwork],
    optimizer: Callable[..., torch.optim.Optimizer],
    make_trainer: Callable[..., pl.Trainer],
    steps: PositiveInt,
    batch_size: PositiveInt,
    seed: Seed,
    curves_dir: Path,
) -> dict[str, float]:
    """Train on every site but those left out, and write the weights. Returns the last logged losses.

    `val/loss` is on the left-out sites' episodes. Nothing is chosen by it.
    """
    if unknown := {*episodes, *leave_out} - set(SITES):
        raise UserError(f"There is no site called {min(unknown)!r}: choose among {', '.join(SITES)}.")
    sites = [site for site, count in episodes.items() if count and site not in leave_out]
    if not sites:
        raise UserError("No site is left to train on: leave fewer out.")
    parts = episode_parts(episodes, episodes_dir, workers)
    training = [part for site in sites for part in parts[site]]
    validation = [
        {name: values[::VALIDATION_STRIDE] for name, values in part.items()}
        for site in leave_out
        for part in parts.get(site, [])[:6]
    ]
    pl.seed_everything(seed, verbose=False)
    module = MatcherPretraining(make_network(), optimizer, steps)
    logger = CSVLogger(curves_dir, name=output.stem)
    trainer = new_trainer(
        make_trainer,
        max_steps=steps,
        logger=logger,
        limit_val_batches=None if validation else 0,
        enable_progress_bar=sys.stdout.isatty(),
    )
    run_fit(trainer, module, EpisodeDataModule(training, validation, batch_size, -(-steps // ROUNDS)))
    about = {"trained_on": {site: CREDITS[site] for site in sites}, "steps": steps, "seed": seed}
    _write_weights(module.network.cpu().eval(), training[0], about, output)
    return {name: float(value) for name, value in trainer.callback_metrics.items()}


def _write_weights(network: MatcherNetwork, episodes: Arrays, about: Mapping[str, object], path: Path) -> None:
    """As an ONNX graph, which a site's model takes in whole. It must answer as the network does."""
    rows = np.linspace(0, len(episodes["truth"]) - 1, 7).astype(int)
    evidence = {name: episodes[name][rows].astype(np.float32) for name in EVIDENCE}
    model = trace(network, {name: torch.tensor(values[:3]) for name, values in evidence.items()})
    model.graph.ClearField("value_info")
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(about)})
    content = model.SerializeToString()
    with torch.no_grad():
        expected = network(*map(torch.tensor, evidence.values()))
    for exported, trained in zip(open_session(content).run(None, evidence), expected, strict=True):
        if not np.allclose(exported, trained.numpy(), rtol=1e-2, atol=2e-2):
            raise UserError(
                "The exported matcher disagrees with the trained one, or training diverged: lower the rate."
            )
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)
