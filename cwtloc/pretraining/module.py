"""The LightningModule and DataModule that pretrain the matcher's network."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional

from cwtloc.estimators.matcher.retrieval import EVIDENCE
from cwtloc.locating.inference.decoder import COVERAGE
from cwtloc.pretraining.disturbance import disturbed
from cwtloc.pretraining.evidence import Cells, SiteFacts
from cwtloc.pretraining.network import Match, MatcherNetwork
from cwtloc.runtime import Arrays
from cwtloc.training.batches import Batches
from cwtloc.training.denormals import FlushDenormalsModule

OTHER_FLOOR_M = 8.0
WARM_UP_SHARE = 0.08

Batch = dict[str, Tensor]


def match_loss(match: Match, batch: Batch) -> Tensor:
    """(scans,) the losses of the label, the position, the radius and of being elsewhere, where each applies."""
    cells, site = Cells.of(batch["cells"], batch["geometry"]), SiteFacts.of(batch["site"])
    positions, floors, labels = cells.positions_m, cells.floors, cells.labels
    real, located = cells.real > 0, cells.located > 0
    true_position, (true_floor, true_label, unsurveyed) = batch["truth"][:, :2], batch["truth"][:, 2:].unbind(1)
    has_rooms, on_points, usual_m = site.has_rooms[:, 0] > 0, site.on_points[:, 0] > 0, batch["usual_error_m"]
    named, log_chances = has_rooms | on_points, match.logits.log_softmax(1)

    right = (labels == true_label[:, None]) & real
    elsewhere = (unsurveyed > 0) | ~right.any(1)
    label = -((log_chances.exp() * right).sum(1) + 1e-3).log() * ~elsewhere
    doubt = functional.binary_cross_entropy_with_logits(match.elsewhere, elsewhere.float(), reduction="none")

    placed = (located & (labels == labels.gather(1, match.logits.argmax(1, keepdim=True)))).any(1)
    away_m = (positions - true_position[:, None]).norm(dim=2) + OTHER_FLOOR_M * (floors != true_floor[:, None])
    closeness = -0.5 * (away_m / (0.6 * usual_m[:, None])) ** 2 - 1e6 * ~located
    soft_label = -(closeness.softmax(1) * log_chances.clamp(min=-30)).sum(1) * (located == real).all(1)
    error = ((match.position - true_position).square().sum(1) + 1e-3).sqrt() / usual_m
    error = torch.where(error < 4, error, 4 + 4 * (error.clamp(min=4) / 4).log())
    position = (error + 0.2 * soft_label * ~elsewhere) * (placed & ~on_points)

    likeliest = positions[torch.arange(len(positions)), match.logits.argmax(1)]
    answered = torch.where(on_points[:, None], likeliest, match.position.detach())
    over = ((answered - true_position).norm(dim=1) + 0.1).log() - match.log_radius
    radius = torch.maximum(COVERAGE * over, (COVERAGE - 1) * over) * placed
    return position + radius + torch.where(named, 0.7, 0.35) * (label + doubt)


class MatcherPretraining(FlushDenormalsModule):
    def __init__(self, network: MatcherNetwork, optimizer: Callable[..., torch.optim.Optimizer], steps: int) -> None:
        super().__init__()
        self.network, self.make_optimizer, self.steps = network, optimizer, steps

    def _loss(self, batch: Batch) -> Tensor:
        return match_loss(self.network(*(batch[name].float() for name in EVIDENCE)), batch).mean()

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self._loss(disturbed(batch))
        self.log("train/loss", loss, on_step=False, on_epoch=True, batch_size=1)
        return loss

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self.log("val/loss", self._loss(batch), batch_size=len(batch["truth"]))

    def configure_optimizers(self) -> Any:
        optimizer = self.make_optimizer(self.network.parameters())
        if self.steps < 2 / WARM_UP_SHARE:
            return optimizer
        rates = [group["lr"] for group in optimizer.param_groups]
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, rates, self.steps, pct_start=WARM_UP_SHARE, anneal_strategy="linear", cycle_momentum=False
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}


class EpisodeDataModule(pl.LightningDataModule):
    """Draws batches from files of episodes that stay on disk, so that several trainings can share them."""

    def __init__(
        self, train: Sequence[Arrays], validation: Sequence[Arrays], batch_size: int, round_steps: int
    ) -> None:
        super().__init__()
        self.train, self.validation, self.batch_size, self.round_steps = train, validation, batch_size, round_steps
        self._starts = np.r_[0, np.cumsum([len(part["truth"]) for part in train])]
        self._queue = np.zeros(0, np.int64)

    def _training_batch(self, _: int) -> Batch:
        while len(self._queue) < self.batch_size:
            self._queue = np.r_[self._queue, torch.randperm(self._starts[-1]).numpy()]
        rows, self._queue = self._queue[: self.batch_size], self._queue[self.batch_size :]
        parts = self._starts.searchsorted(rows, side="right") - 1
        picks = list(zip(parts.tolist(), (rows - self._starts[parts]).tolist(), strict=True))
        return {
            name: torch.from_numpy(np.array([self.train[part][name][row] for part, row in picks]))
            for name in self.train[0]
        }

    def train_dataloader(self) -> Batches[Batch]:
        return Batches(lambda: map(self._training_batch, range(self.round_steps)), self.round_steps)

    def val_dataloader(self) -> Batches[Batch]:
        def batch(number: int) -> Batch:
            return {name: torch.tensor(values) for name, values in self.validation[number].items()}

        return Batches(lambda: map(batch, range(len(self.validation))), len(self.validation))
