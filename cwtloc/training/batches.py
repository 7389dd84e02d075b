"""Batches, and the stream of them that stands in for a DataLoader."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from torch import Tensor

T = TypeVar("T")


class TrainingBatch(NamedTuple):
    features: Tensor  # (batch, *input_shape)
    targets: Tensor  # (batch, places) probabilities


class ScoredBatch(NamedTuple):
    features: Tensor  # (batch, *input_shape)
    label: Tensor  # (batch,) the number of the true point, room or floor; −1 if the model lacks it
    position_m: Tensor  # (batch, 2), NaN where unknown


@dataclass
class Batches(Generic[T]):
    """`count` batches an epoch. A DataLoader's scan-by-scan collation would cost more than these networks."""

    epoch: Callable[[], Iterable[T]]
    count: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[T]:
        yield from self.epoch()  # lazily, so that a resumed training shuffles after its generator is restored


def batch_sizes(examples: int, batch_size: int) -> list[int]:
    """Full batches. A very short last one would upset batch norm, so the last two then share their examples."""
    full, rest = divmod(examples, batch_size)
    if not full or not 0 < rest <= batch_size / 2:
        return [batch_size] * full + [rest] * bool(rest)
    both = batch_size + rest
    return [batch_size] * (full - 1) + ([both - both // 2, both // 2] if both > 3 else [both])
