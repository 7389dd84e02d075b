"""How a network trains."""

from collections.abc import Callable
from dataclasses import dataclass

from torch.optim import Optimizer

from cwtloc.errors import require_count, require_number


@dataclass(frozen=True)
class Schedule:
    """How long and how a network trains.

    Attributes:
        max_steps: Optimiser steps, unless `epochs` or `patience` ends it sooner.
        epochs: Scales the steps to the survey: this many passes, but at least `min_steps`.
        patience: Stop after this many validation rounds without improvement, and keep the best.
        one_cycle: Raise the learning rate to the optimiser's and lower it again.
        provisional_share: Of the steps, what a training takes that only serves validation before a refit.
        balance: Draw places evenly instead of scans.
    """

    optimizer: Callable[..., Optimizer]
    batch_size: int
    max_steps: int
    min_steps: int = 1
    epochs: float | None = None
    patience: int | None = None
    one_cycle: bool = False
    provisional_share: float = 1.0
    balance: bool = False

    def __post_init__(self) -> None:
        require_count("training.batch_size", self.batch_size, least=2)
        require_count("training.max_steps", self.max_steps)
        require_count("training.min_steps", self.min_steps)
        require_number("training.optimizer.lr", getattr(self.optimizer, "keywords", {}).get("lr", 1), above=0)
        require_number("training.provisional_share", self.provisional_share, above=0, most=1)
        if self.epochs is not None:
            require_number("training.epochs", self.epochs, above=0)
        if self.patience is not None:
            require_count("training.patience", self.patience)

    def steps(self, scans: int, provisional: bool = False) -> int:
        steps = self.max_steps if self.epochs is None else round(self.epochs * scans / self.batch_size)
        if provisional and self.patience is None:
            steps = round(min(steps, self.max_steps) * self.provisional_share)
        return min(self.max_steps, max(self.min_steps, steps))


@dataclass(frozen=True)
class Targets:
    """What a network is taught for positions. `cwtloc.locating.fitting.method.Decoding` describes each."""

    softness: float = 0.0
    least_softness_m: float = 0.0
    distance_weight: float = 0.0

    def spread_m(self, spacing_m: float) -> float:
        return max(self.softness * spacing_m, self.least_softness_m)
