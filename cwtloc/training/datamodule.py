"""The DataModule: it splits a survey, augments the training scans, and makes any feature on the device."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Literal

import pytorch_lightning as pl
import torch
from pydantic import Field, InstanceOf
from torch import Tensor, nn

from cwtloc.augment.copies import AltersReadings, AltersSurvey, makes_copies, with_copies
from cwtloc.checks import Seed, checked
from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Examples
from cwtloc.features import PaperNormalisation
from cwtloc.features.extractor import SCANS_PER_BATCH, Extractor
from cwtloc.holdout.sides import hold_out_test, hold_out_validation
from cwtloc.locating.fitting.examples import make_examples, task_scans
from cwtloc.locating.fitting.method import Decoding, Method
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import Task, choose_task
from cwtloc.training.batches import Batches, ScoredBatch, TrainingBatch, batch_sizes
from cwtloc.training.targets import Targets

CACHE_BYTES = 2**30  # a small laptop can spare this; features past it are made again for each batch


@checked
class FingerprintDataModule(pl.LightningDataModule):
    """Yields whole batches of any feature. The readings stay on the device, and are augmented and transformed there.

    Args:
        survey: From `cwtloc.read`. A run gives its `Examples` instead, which are split already.
        features: Makes the feature's module from `num_access_points`.
        augment: One of `cwtloc.augment`, for the training scans alone.
        test: Scans to test on. Without them, `split` holds some out.
        task: `room`, `point`, `position`, or `auto` for the finest that the labels allow.
        decoding: How positions become places and targets.
        balance: Draw places evenly, instead of passing over the scans.
        seed: For the augmented copies. Shuffling draws from torch's global generator.
    """

    def __init__(
        self,
        survey: InstanceOf[Survey] | InstanceOf[Examples],
        features: Callable[..., nn.Module],
        *,
        augment: InstanceOf[AltersReadings] | InstanceOf[AltersSurvey] | Callable[..., Sequence[Tensor]] | None = None,
        normalise: nn.Module | None = None,
        test: InstanceOf[Survey] | None = None,
        task: Literal["auto", Task] = "auto",
        split: InstanceOf[SplitRule] | None = None,
        decoding: InstanceOf[Decoding] | None = None,
        batch_size: Annotated[int, Field(ge=2)] = 64,
        balance: bool = False,
        seed: Seed = 0,
    ) -> None:
        super().__init__()
        self.decoding = decoding or Decoding()
        if isinstance(survey, Survey):
            survey, test = _split(survey, test, choose_task(survey, task), split or SplitRule(), self.decoding)
        self.examples, self.site, self.test = survey, survey.site, test
        self.augment, self.batch_size, self.balance, self.seed = augment, batch_size, balance, seed
        self.extractor = Extractor(normalise or PaperNormalisation(), features, len(self.site.access_points))
        self._device: torch.device | None = None
        self._is_fitted, self._has_copies = False, makes_copies(augment)
        self._cache: dict[str, Tensor] = {}

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The shape of one scan's features, to build a network with."""
        return self.extractor.shape

    @property
    def num_places(self) -> int:
        """How many places a network must choose among."""
        return len(self.site.places)

    @property
    def num_examples(self) -> int:
        """The training scans, with a copy of each if the augmentation appends one."""
        return len(self.examples.survey) * (1 + (self._has_copies and not self.examples.survey.labels["is_copy"].any()))

    @property
    def spread_m(self) -> float:
        """How far a position's target reaches."""
        spread_m = max(self.decoding.softness * self.site.places.spacing_m, self.decoding.least_softness_m)
        return spread_m if self.site.task == "position" else 0.0

    def setup(self, stage: str | None = None) -> None:
        device = self.trainer.strategy.root_device if self.trainer else self._device or torch.device("cpu")
        if device == self._device:
            return
        self.rssi, rows = with_copies(self.augment, self.examples.survey, self.site.access_points, self.seed, device)
        self.targets = Targets(self.examples, rows, self.spread_m).to(device)
        if device.type != "cpu" and 4 * len(rows) * self.num_places <= CACHE_BYTES:
            self.targets.keep_all()
        self._device, self._cache = device, {}
        self.extractor.to(device)
        if not self._is_fitted:
            self.extractor.fit(self.rssi)
            self._is_fitted = True

    def use_features_of(self, state: dict[str, Tensor]) -> None:
        """Take the scaling or PCA that a model was trained with, in place of fitting one."""
        self.extractor.load_state_dict(state)
        self._is_fitted, self._cache = True, {}

    @torch.no_grad()
    def probe(self, state: dict[str, Tensor] | None = None) -> Tensor:
        """The features of one made-up scan, by which a model knows its feature again. `state` stands in for its own."""
        extractor = copy.deepcopy(self.extractor).cpu().eval()
        if state is not None:
            extractor.load_state_dict(state)
        return extractor(-65 + 25 * torch.arange(extractor.num_access_points).square().sin()[None])

    def train_dataloader(self) -> Batches[TrainingBatch]:
        self.setup()
        sizes = batch_sizes(len(self.rssi), self.batch_size)
        sizes = [self.batch_size] * len(sizes) if self.balance else sizes

        def shuffled() -> Tensor:
            return (
                self.targets.balanced(sum(sizes)) if self.balance else torch.randperm(sum(sizes), device=self._device)
            )

        fixed = shuffled() if getattr(self.trainer, "overfit_batches", 0) else None
        return Batches(
            lambda: map(self._training_batch, (shuffled() if fixed is None else fixed).split(sizes)), len(sizes)
        )

    def val_dataloader(self) -> Batches[ScoredBatch]:
        return self.dataloader(self.examples.validation)

    def test_dataloader(self) -> Batches[ScoredBatch]:
        return self.dataloader(self.examples.validation.take(slice(0)) if self.test is None else self.test)

    def predict_dataloader(self) -> Batches[ScoredBatch]:
        return self.test_dataloader()

    def dataloader(self, scans: Survey) -> Batches[ScoredBatch]:
        """Any scans of this site, in their order, with or without labels."""
        if not isinstance(scans, Survey):
            raise UserError("Read the scans first: dataloader(cwtloc.read(scans)).")
        self.setup()
        rssi, truth = (
            torch.from_numpy(scans.readings(self.site.access_points)).to(self._device),
            self.site.places.truth(scans),
        )
        labels, positions_m = torch.tensor(truth.label), torch.tensor(truth.position_m)

        def epoch() -> Iterator[ScoredBatch]:
            self.extractor.eval()
            for start in range(0, len(scans), SCANS_PER_BATCH):
                rows = slice(start, start + SCANS_PER_BATCH)
                features = (
                    self._features("validation", rssi, rows)
                    if scans is self.examples.validation
                    else self.extractor(rssi[rows])
                )
                yield ScoredBatch(features, labels[rows], positions_m[rows])

        return Batches(epoch, math.ceil(len(scans) / SCANS_PER_BATCH))

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it was made there

    def _training_batch(self, rows: Tensor) -> TrainingBatch:
        if not self.extractor.training:
            self.extractor.train()
        if self._has_copies or not callable(self.augment):
            return TrainingBatch(self._features("training", self.rssi, rows), self.targets(rows))

        def nearby() -> tuple[Tensor, Tensor]:
            others = self.targets.nearby(rows)
            return self.rssi[others], self.targets(others)

        rssi, targets = self.augment(self.rssi[rows], self.targets(rows), nearby)
        return TrainingBatch(self.extractor(rssi), targets)

    def _features(self, part: str, rssi: Tensor, rows: Tensor | slice) -> Tensor:
        """Those of all the part's scans are kept, unless they are too many or the feature is itself trained."""
        if part not in self._cache:
            if 4 * len(rssi) * math.prod(self.input_shape) > CACHE_BYTES or any(
                True for _ in self.extractor.parameters()
            ):
                return self.extractor(rssi[rows])
            self._cache[part] = self.extractor.in_batches(rssi)
        return self._cache[part][rows]


def _split(
    survey: Survey, test: Survey | None, task: str, rule: SplitRule, decoding: Decoding
) -> tuple[Examples, Survey]:
    """As `cwtloc train` splits, so that both give a method the same scans."""
    training = task_scans(survey, task)
    training, test = hold_out_test(training, task, rule)[:2] if test is None else (training, task_scans(test, task))
    side = hold_out_validation(training, task, rule)
    return make_examples(side.train, task, Method({}, decoding), side.validation), test
