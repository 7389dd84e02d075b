"""The LightningModule that trains any network to name places."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LRScheduler, OneCycleLR, ReduceLROnPlateau

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Site
from cwtloc.locating.inference.decoder import Decoder
from cwtloc.models import Network
from cwtloc.survey.places import Places
from cwtloc.training.batches import ScoredBatch, TrainingBatch
from cwtloc.training.cuda_graphs import GraphedLoss
from cwtloc.training.datamodule import FingerprintDataModule
from cwtloc.training.denormals import FlushDenormalsModule
from cwtloc.training.loss import place_loss

OBJECTIVE = "val/objective"
TIE_BREAK = 1e-4  # the loss's weight in the objective, too small to outweigh one scan in a thousand
PROBE_TOLERANCE = 1e-3  # well above another machine's rounding
DEFAULT_OPTIMIZER = partial(AdamW, lr=0.003, weight_decay=0.01)  # as in conf/optimizer/adamw.yaml


class PlaceClassifier(FlushDenormalsModule):
    """Trains a CNN, an ANN or any other network on a `FingerprintDataModule`.

    It logs `train/loss`, and under `val/` and `test/` the `loss`, `accuracy` and, with coordinates, `mean_error_m`.
    `val/objective` is the one to monitor: the mean error for positions, and otherwise the share wrong.
    A checkpoint also holds the site and the feature's scaling, so it answers alike with any DataModule of its survey
    and its feature, and refuses any other.

    Args:
        network: From (batch, *input_shape) features to (batch, places) logits. `load_from_checkpoint` builds a
            `cwtloc.models.Network` again by itself, and must be given any other as `network=`.
        optimizer: Makes one from the parameters.
        scheduler: Makes one from the optimizer.
        cuda_graphs: Replay the training steps on a GPU, which is quicker, but runs no hooks on the network.
    """

    def __init__(
        self,
        network: nn.Module | dict[str, Any] | None = None,
        optimizer: Callable[..., Optimizer] = DEFAULT_OPTIMIZER,
        scheduler: Callable[..., LRScheduler] | None = None,
        cuda_graphs: bool = False,
    ) -> None:
        super().__init__()
        if network is None:
            raise UserError("Give PlaceClassifier a network. A checkpoint of your own module needs one too: network=….")
        self.network = Network.described(network) if isinstance(network, dict) else network
        if isinstance(self.network, Network):
            self.save_hyperparameters({"network": self.network.description()}, logger=False)
        self.make_optimizer, self.make_scheduler = optimizer, scheduler
        self.cuda_graphs = cuda_graphs
        self._graphed_loss: GraphedLoss | None = None
        self.loss: Callable[[Tensor, Tensor], Tensor] = functional.cross_entropy
        self.site: Site | None = None
        self._features: dict[str, Tensor] = {}
        self._probe: Tensor | None = None
        self._top_k: int | None = None
        self._random_state: Tensor | None = None
        self._losses: list[Tensor] = []
        self._scores: list[np.ndarray] = []

    def forward(self, features: Tensor) -> Tensor:
        """(batch, *input_shape) to (batch, places) logits."""
        return self.network(features)

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        loss = self._graphed_loss(*batch) if self._graphed_loss else self.loss(self.forward(batch[0]), batch[1])
        self._losses.append(loss.detach())
        every = self.trainer.log_every_n_steps  # type: ignore[attr-defined]
        if every and (self.global_step + 1) % every == 0:  # `log` costs a tenth of a small step
            self.log("train/loss_step", loss)
        return loss

    def on_train_epoch_end(self) -> None:
        if self._losses:
            self.log("train/loss", torch.stack(self._losses).mean(), prog_bar=True)
        self._losses.clear()

    def validation_step(self, batch: ScoredBatch, batch_idx: int) -> None:
        outputs, label = self._decoded(self.predict_step(batch, batch_idx)), batch.label.cpu().numpy()
        likelihood = outputs["label_probabilities"][np.arange(len(label)), label] * (label >= 0)
        right = self._places.labels[outputs["place"]] == label
        errors_m = np.linalg.norm(outputs["position"] - batch.position_m.float().cpu().numpy(), axis=1)
        self._scores.append(np.stack([-np.log(likelihood + 1e-6), right, errors_m]))

    def test_step(self, batch: ScoredBatch, batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def predict_step(self, batch: ScoredBatch, batch_idx: int) -> Tensor:
        """(batch, places) probabilities, which `answers` turns into a table."""
        return self(batch.features).float().softmax(dim=1)

    def on_validation_epoch_end(self) -> None:
        scores = self._log_scores("val")
        if self.site and self.site.task == "position" and "mean_error_m" in scores:
            self.log(OBJECTIVE, scores["mean_error_m"])
        else:
            self.log(OBJECTIVE, 1 - scores["accuracy"] + TIE_BREAK * scores["loss"])

    def on_test_epoch_end(self) -> None:
        self._log_scores("test")

    def answers(self, probabilities: Tensor) -> pd.DataFrame:
        """A row per scan, with its room, point, position and floor. Nothing calibrates its confidence and radius."""
        return self._places.answers(self._decoded(probabilities))

    def configure_optimizers(self) -> Any:
        parameters = [*self.parameters(), *(self._data.extractor.parameters() if self._data else ())]
        # One kernel for all the parameters is quicker, but Lightning cannot clip its gradients.
        fused = _is_unset(self.make_optimizer, "fused") and not self.trainer.gradient_clip_val
        optimizer = self.make_optimizer(parameters, **({"fused": True} if fused else {}))
        if self.make_scheduler is None:
            return optimizer
        scheduler = new_scheduler(self.make_scheduler, optimizer, lambda: self.trainer.estimated_stepping_batches)
        when: dict[str, Any] = {"interval": "step" if isinstance(scheduler, OneCycleLR) else "epoch"}
        if isinstance(scheduler, ReduceLROnPlateau):
            when |= {"monitor": OBJECTIVE, "frequency": self.trainer.check_val_every_n_epoch or 1, "strict": False}
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, **when}}

    def setup(self, stage: str) -> None:
        """Learn the site from the DataModule; or else check that it is the same, and hand it the feature's state."""
        if (data := self._data) is None:
            return
        if self.site is None:
            self.site, self._top_k = data.site, data.decoding.top_k
            self._probe = None if list(data.extractor.parameters()) else data.probe()  # a trained one changes
        elif _site_json(self.site) != _site_json(data.site):
            raise UserError(
                "This model was trained for other access points or places. Use the same survey and split, "
                "and give any new scans to the DataModule as `test` or to its `dataloader`."
            )
        elif not self._has_features_of(data):
            raise UserError(
                "This model was trained on other features. Give the DataModule the same wavelet and settings."
            )
        else:
            data.use_features_of(self._features)
        self._features = data.extractor.state_dict()  # the live tensors, so it follows a feature that is trained
        self.loss = place_loss(data, self.trainer.strategy.root_device)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.site:
            checkpoint["site"] = _site_json(self.site) | {"top_k": self._top_k}
        checkpoint |= {"features": self._features, "probe": self._probe, "random_state": torch.get_rng_state()}

    def weights_checkpoint(self) -> dict[str, Any]:
        """What `load_from_checkpoint` needs, with no trainer's state."""
        checkpoint = {
            "state_dict": self.state_dict(),
            "hyper_parameters": dict(self.hparams),
            "pytorch-lightning_version": pl.__version__,
        }
        self.on_save_checkpoint(checkpoint)
        return checkpoint

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if site := checkpoint.get("site"):
            self.site, self._top_k = Site(site["task"], site["access_points"], Places.from_json(site)), site["top_k"]
        self._features, self._probe, self._random_state = checkpoint["features"], checkpoint["probe"], None
        if self._trainer is not None:  # `ckpt_path` is loaded after `setup`
            self._random_state = checkpoint["random_state"].cpu() if self.trainer.state.fn == "fit" else None
            self.setup("load")

    def on_train_end(self) -> None:
        self._graphed_loss = None  # the weights may now move to another device

    def on_train_start(self) -> None:
        if self.cuda_graphs:
            self._graphed_loss = GraphedLoss(self.network, self.loss, self.trainer)
        if self._random_state is not None:  # so that a resumed training ends as an unbroken one would
            torch.set_rng_state(self._random_state)
        self._random_state = None

    @property
    def _data(self) -> FingerprintDataModule | None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        return data if isinstance(data, FingerprintDataModule) else None

    @property
    def _places(self) -> Places:
        if self.site is None:
            raise UserError("This model knows no places yet: give the trainer a FingerprintDataModule.")
        return self.site.places

    def _has_features_of(self, data: FingerprintDataModule) -> bool:
        own, others = self._features, data.extractor.state_dict()
        if {name: each.shape for name, each in own.items()} != {name: each.shape for name, each in others.items()}:
            return False
        if self._probe is None:
            return True
        expected, made = self._probe.cpu(), data.probe(own)
        return made.shape == expected.shape and not (made - expected).norm() > PROBE_TOLERANCE * expected.norm()

    def _decoded(self, probabilities: Tensor) -> dict[str, np.ndarray]:
        decoder = Decoder(self._places, self.site is not None and self.site.task == "position", self._top_k)
        return decoder({"probabilities": probabilities.detach().float().nan_to_num().cpu().numpy()})

    def _log_scores(self, stage: str) -> dict[str, float]:
        losses, right, errors_m = np.concatenate(self._scores, axis=1)
        self._scores.clear()
        scores = {"loss": float(losses.mean()), "accuracy": float(right.mean())}
        if self._places.located.any() and not np.isnan(errors_m).all():
            scores["mean_error_m"] = float(np.nanmean(errors_m))
        self.log_dict({f"{stage}/{name}": value for name, value in scores.items()}, prog_bar=True)
        return scores


def new_scheduler(make: Callable[..., LRScheduler], optimizer: Optimizer, steps: Callable[[], float]) -> LRScheduler:
    """One that needs the highest rate or the training's length, as OneCycleLR does, is told them."""
    known = {"max_lr": lambda: optimizer.defaults["lr"], "total_steps": steps}
    return make(optimizer, **{name: value() for name, value in known.items() if _is_unset(make, name)})


def _is_unset(factory: Callable[..., Any], name: str) -> bool:
    """Whether the factory takes this argument, and nobody has given it."""
    return name in inspect.signature(factory).parameters and name not in getattr(factory, "keywords", {})


@lru_cache(maxsize=1)  # every checkpoint asks
def _site_json(site: Site) -> dict[str, Any]:
    return {"task": site.task, "access_points": list(site.access_points), **site.places.to_json()}
