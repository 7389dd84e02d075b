"""How long a run's network trains, and on what batches."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from cwtloc.checks import checked


@checked
@dataclass(frozen=True)
class Schedule:
    """The config's `training`. `trainer.max_epochs` or `trainer.max_steps` replaces the length that it gives.

    Attributes:
        max_steps: Optimiser steps, unless `epochs` or early stopping ends it sooner.
        epochs: Scales the steps to the survey: this many passes, but at least `min_steps`.
        provisional_share: Of the steps, what a training takes that only serves validation before a refit.
        balance: Draw places evenly instead of scans.
        validation_steps: Where an epoch has fewer steps than this, validation waits for several epochs.
    """

    batch_size: Annotated[int, Field(ge=2)]
    max_steps: PositiveInt = 6000
    min_steps: PositiveInt = 1
    epochs: PositiveFloat | None = None
    provisional_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    balance: bool = False
    validation_steps: PositiveInt = 1

    def steps(self, examples: int, provisional: bool = False) -> int:
        steps = self.max_steps if self.epochs is None else round(self.epochs * examples / self.batch_size)
        if provisional:
            steps = round(min(steps, self.max_steps) * self.provisional_share)
        return min(self.max_steps, max(self.min_steps, steps))
