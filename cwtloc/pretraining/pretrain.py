"""Pretraining from end to end: episodes, training, and the weights file."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from pytorch_lightning.loggers import CSVLogger

from cwtloc.errors import UserError, require_choice, require_count
from cwtloc.estimators.matcher.retrieval import EVIDENCE
from cwtloc.estimators.matcher.weights import METADATA_KEY
from cwtloc.files import atomic_path
from cwtloc.models.pipeline import seed_everything
from cwtloc.models.tracing import trace
from cwtloc.pretraining.module import EpisodeDataModule, MatcherPretraining
from cwtloc.pretraining.network import MatcherNetwork
from cwtloc.pretraining.sites import CREDITS, SITES
from cwtloc.pretraining.store import episode_parts
from cwtloc.runtime import Arrays, open_session
from cwtloc.training.progress import Progress
from cwtloc.training.trainer import TrainerFactory, new_trainer, train

ROUNDS = 10
VALIDATION_STRIDE = 5


def pretrain(
    output: Path,
    episodes: Mapping[str, int],
    leave_out: Sequence[str],
    episodes_dir: Path,
    workers: int,
    make_network: Callable[[], MatcherNetwork],
    optimizer: Callable[..., torch.optim.Optimizer],
    make_trainer: TrainerFactory,
    steps: int,
    batch_size: int,
    seed: int,
    curves_dir: Path,
) -> dict[str, float]:
    """Train on every site but those left out, and write the weights. Returns the last logged losses.

    `val/loss` is on the left-out sites' episodes. Nothing is chosen by it.
    """
    for site in (*episodes, *leave_out):
        require_choice("each site in episodes and leave_out", site, SITES)
    for name, count in (("steps", steps), ("batch_size", batch_size), ("workers", workers)):
        require_count(name, count)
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
    seed_everything(seed)
    module = MatcherPretraining(make_network(), optimizer, steps)
    logger = CSVLogger(curves_dir, name=output.stem)
    trainer = new_trainer(make_trainer, steps, logger, [Progress("Pretraining")], validate=bool(validation))
    train(trainer, module, EpisodeDataModule(training, validation, batch_size, -(-steps // ROUNDS)))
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
