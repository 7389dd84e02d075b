"""What a method is made of. The command line fills these in from the config."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import nn
from torch.optim import Optimizer

from cwtloc.errors import require_count, require_number
from cwtloc.models import NeighbourVote


@dataclass(frozen=True)
class Schedule:
    """How long and how a network trains.

    Attributes:
        max_steps: Optimiser steps, unless `epochs` or `patience` ends it sooner.
        epochs: Scales the steps to the survey: this many passes, but at least `min_steps`.
        patience: Stop after this many validation rounds without improvement, and keep the best.
        one_cycle: Raise the learning rate to the optimiser's and lower it again.
        balance: Draw places evenly instead of scans.
    """

    optimizer: Callable[..., Optimizer]
    batch_size: int
    max_steps: int
    min_steps: int = 1
    epochs: float | None = None
    patience: int | None = None
    one_cycle: bool = False
    balance: bool = False

    def __post_init__(self) -> None:
        require_count("training.batch_size", self.batch_size, least=2)
        require_count("training.max_steps", self.max_steps)
        require_count("training.min_steps", self.min_steps)
        require_number("training.optimizer.lr", getattr(self.optimizer, "keywords", {}).get("lr", 1), above=0)
        if self.epochs is not None:
            require_number("training.epochs", self.epochs, above=0)
        if self.patience is not None:
            require_count("training.patience", self.patience)

    def steps(self, scans: int) -> int:
        if self.epochs is None:
            return self.max_steps
        return min(self.max_steps, max(self.min_steps, round(self.epochs * scans / self.batch_size)))


@dataclass(frozen=True)
class Decoding:
    """How places are made, taught and read back.

    Attributes:
        max_places: Walked surveys have their positions merged into this many anchors.
        softness: For positions, a target's spread as a multiple of the spacing between places.
        least_softness_m: The least that spread may be, since dense anchors cannot be told apart.
        distance_weight: For positions, the weight in the loss of the mean position's error, in spreads.
        top_k: Answer with the weighted mean of this many likeliest places.
        smoothings: What validation may choose from for the median's smoothing, in spacings.
    """

    max_places: int = 1024
    softness: float = 0.0
    least_softness_m: float = 0.0
    distance_weight: float = 0.0
    top_k: int | None = None
    smoothings: tuple[float, ...] = (1.0,)

    def __post_init__(self) -> None:
        require_count("decode.max_places", self.max_places, least=2)
        for name in ("softness", "least_softness_m", "distance_weight"):
            require_number(f"decode.{name}", getattr(self, name), least=0)
        for smoothing in self.smoothings:
            require_number("each of decode.smoothings", smoothing, above=0)

    def spread_m(self, spacing_m: float) -> float:
        return max(self.softness * spacing_m, self.least_softness_m)


@dataclass(frozen=True)
class Method:
    """Everything between a survey and a trained pipeline.

    Attributes:
        drop_unsettled: Leave out APs that were switched on or off during the survey.
        headroom_db: When answering, cap each AP this far above its strongest training reading.
        refit: After validation has made its choices, train again on its scans too.
    """

    normalise: nn.Module
    features: Callable[..., nn.Module]
    augment: Any
    model: Callable[..., nn.Module]
    schedule: Schedule
    decoding: Decoding
    vote: Callable[..., NeighbourVote] | None = None
    ap_order: str = "sorted"
    drop_unsettled: bool = False
    headroom_db: float | None = None
    refit: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("seed", self.seed, least=0)
        require_number("seed", self.seed, most=2**32 - 1)
        if self.headroom_db is not None:
            require_number("headroom_db", self.headroom_db, least=0)

    @property
    def alters_batches(self) -> bool:
        return not hasattr(self.augment, "copies")
