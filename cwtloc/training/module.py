"""The LightningModule that trains any network, and keeping its best weights."""

import copy
import math
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional
from torchmetrics import MeanMetric

from cwtloc.locating.inference.decoder import Decoder
from cwtloc.models.pipeline import Pipeline
from cwtloc.survey.places import Truth
from cwtloc.training.schedule import Schedule, Targets

WARM_UP_SHARE = 0.15


class PlaceClassifier(pl.LightningModule):
    """Trains the pipeline's network, CNN, ANN or any other, to name places."""

    positions: Tensor
    located: Tensor

    def __init__(self, pipeline: Pipeline, decoder: Decoder, schedule: Schedule, targets: Targets, steps: int) -> None:
        super().__init__()
        self.pipeline, self.decoder, self.schedule, self.steps = pipeline, decoder, schedule, steps
        places = decoder.places
        self.distance_weight = targets.distance_weight if decoder.anywhere else 0
        self.spread_m = targets.spread_m(places.spacing_m) or places.spacing_m
        self.partly_located = bool(places.located.any() and not places.located.all())
        self.register_buffer("positions", torch.tensor(np.nan_to_num(places.positions_m), dtype=torch.float32))
        self.register_buffer("located", torch.tensor(places.located, dtype=torch.float32))
        # NaN checks would copy to the host at every step.
        self.train_loss = MeanMetric(nan_strategy="disable")
        self.accuracy, self.label_loss, self.error_m = MeanMetric(), MeanMetric(), MeanMetric(nan_strategy="ignore")
        self.validation_error = math.inf

    def loss(self, features: Tensor, targets: Tensor) -> Tensor:
        """Cross-entropy against (batch, places) targets, which alone cannot tell a near miss from a far one."""
        logits = self.pipeline.network(features)
        loss = functional.cross_entropy(logits, targets)
        if not self.distance_weight:
            return loss
        weights = logits.softmax(dim=1) - targets
        if self.partly_located:
            weights = (logits + (self.located - 1) * 1e4).softmax(dim=1) - targets
            weights = weights * (targets @ self.located > 0.99)[:, None]
        misses = (weights @ self.positions / self.spread_m).square().sum(dim=1)
        return loss + self.distance_weight * (misses + 1).sqrt().mean()

    def training_step(self, batch: tuple[Tensor, Tensor], batch_idx: int) -> Tensor:
        loss = self.loss(*batch)
        self.train_loss.update(loss.detach(), torch.ones_like(loss))
        return loss

    def on_train_epoch_end(self) -> None:
        self.log("train/loss", self.train_loss.compute())
        self.train_loss.reset()

    def validation_step(self, batch: tuple[Tensor, Truth], batch_idx: int) -> None:
        features, truth = batch
        probabilities = self.pipeline.network(features).float().softmax(dim=1).nan_to_num()
        outputs = self.decoder({"probabilities": probabilities.cpu().numpy()})
        likelihood = outputs["label_probabilities"][np.arange(len(features)), truth.label] * (truth.label >= 0)
        for metric, values in (
            (self.accuracy, self.decoder.places.labels[outputs["place"]] == truth.label),
            (self.label_loss, -np.log(likelihood + 1e-6)),
            (self.error_m, truth.errors_m(outputs["position"])),
        ):
            metric.update(self.located.new_tensor(values))

    def on_validation_epoch_end(self) -> None:
        scores = {"val/accuracy": self.accuracy.compute(), "val/loss": self.label_loss.compute()}
        if self.located.any() and self.error_m.weight > 0:
            scores["val/mean_error_m"] = self.error_m.compute()
        if self.decoder.anywhere and "val/mean_error_m" in scores:
            self.validation_error = float(scores["val/mean_error_m"])
        else:  # the loss only breaks ties
            self.validation_error = float(1 - scores["val/accuracy"] + 1e-4 * scores["val/loss"])
        self.log_dict(scores)
        for metric in (self.accuracy, self.label_loss, self.error_m):
            metric.reset()

    def configure_optimizers(self) -> Any:
        optimizer = self.schedule.optimizer(self.pipeline.parameters())
        if not self.schedule.one_cycle or self.steps < 2 / WARM_UP_SHARE:
            return optimizer
        rates = [group["lr"] for group in optimizer.param_groups]
        cycle = torch.optim.lr_scheduler.OneCycleLR(optimizer, rates, self.steps, pct_start=WARM_UP_SHARE)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}


class KeepBest(pl.Callback):
    """Stops once validation has stopped improving, and goes back to the best weights.

    The learning rate is cut halfway through the wait, which often finds one more improvement.
    """

    def __init__(self, patience: int) -> None:
        self.patience, self.waited = patience, 0
        self.best_error = math.inf
        self.best_weights: dict[str, Tensor] | None = None

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        assert isinstance(pl_module, PlaceClassifier)
        if pl_module.validation_error < self.best_error:
            self.best_error, self.waited = pl_module.validation_error, 0
            self.best_weights = copy.deepcopy(pl_module.pipeline.state_dict())
            return
        self.waited += 1
        if self.waited == self.patience // 2:
            for group in trainer.optimizers[0].param_groups:
                group["lr"] *= 0.3
        trainer.should_stop = self.waited >= self.patience

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        assert isinstance(pl_module, PlaceClassifier)
        if self.best_weights is not None:
            pl_module.pipeline.load_state_dict(self.best_weights)
