"""The networks. Each takes any feature: images are flattened, and vectors folded into images."""

import math
from typing import Annotated

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torchvision.models import resnet18

from cwtloc.checks import checked
from cwtloc.models.base import Network

LAYERS_PER_BLOCK = 4  # convolution, batch norm, ReLU, pooling
HEAD_LAYERS = 3  # dropout, dense, softmax
Dropout = Annotated[float, Field(ge=0, lt=1)]


def image_shape(input_shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Channels, height and width. A vector of 16 values is a 4 × 4 image."""
    if len(input_shape) == 1:
        side = math.isqrt(input_shape[0])
        return (1, side, side) if side * side == input_shape[0] else (1, 1, input_shape[0])
    channels, height, width = (1, *input_shape)[-3:]
    return channels, height, width


@checked
class CNN(Network, nn.Sequential):
    """The paper's CNN.

    Args:
        depth: Layers in all, counting each operation. 15 is three convolution blocks and a head;
            what is left over after whole blocks becomes a hidden dense layer.
        width: Channels of the first block, doubling up to four times as many.
        dense_layers: Dense layers in the head. The paper's Table 3 says 15.
        pool_width: Pool along the AP axis too, as a CNN for photographs does. That blurs which AP is which.
    """

    def __init__(
        self,
        input_shape: tuple[int, ...],
        num_places: int,
        depth: Annotated[int, Field(ge=LAYERS_PER_BLOCK + HEAD_LAYERS)] = 10,
        width: PositiveInt = 8,
        dense_layers: PositiveInt = 1,
        hidden: PositiveInt = 128,
        dropout: Dropout = 0.2,
        pool_width: bool = True,
    ) -> None:
        channels, height, length = image_shape(input_shape)
        layers: list[nn.Module] = [nn.Flatten(), nn.Unflatten(1, (channels, height, length))]
        blocks, left_over = divmod(depth - HEAD_LAYERS, LAYERS_PER_BLOCK)
        for block in range(blocks):
            wider = width * 2 ** min(block, 2)
            # An axis of one or two pixels is left alone, so that tiny images keep their layout.
            pool = (2 if height > 2 else 1, 2 if length > 2 and pool_width else 1)
            layers += [
                nn.Conv2d(channels, wider, 3, padding=1, bias=False),
                nn.BatchNorm2d(wider),
                # Pooling before the ReLU gives the same values, with less to rectify.
                nn.MaxPool2d(pool, ceil_mode=True) if pool != (1, 1) else nn.Identity(),
                nn.ReLU(),
            ]
            channels, height, length = wider, math.ceil(height / pool[0]), math.ceil(length / pool[1])
        layers.append(nn.Flatten())
        size = channels * height * length
        for count in [left_over] * bool(left_over) + [3] * (dense_layers - 1):
            layers += [nn.Linear(size, hidden), nn.ReLU(), nn.BatchNorm1d(hidden)][:count]
            size = hidden
        super().__init__(*layers, nn.Dropout(dropout), nn.Linear(size, num_places))
        self.to(memory_format=torch.channels_last)  # pooling is far quicker so


@checked
class ANN(Network, nn.Sequential):
    """The paper's feed-forward network: one hidden layer."""

    def __init__(self, input_shape: tuple[int, ...], num_places: int, hidden: PositiveInt = 2500) -> None:
        super().__init__(
            nn.Flatten(), nn.Linear(math.prod(input_shape), hidden), nn.ReLU(), nn.Linear(hidden, num_places)
        )


class ResNet18(Network, nn.Sequential):
    """torchvision's ResNet-18, from random weights."""

    def __init__(self, input_shape: tuple[int, ...], num_places: int) -> None:
        shape = image_shape(input_shape)
        network = resnet18(num_classes=num_places)
        network.conv1 = nn.Conv2d(shape[0], 64, 7, stride=2, padding=3, bias=False)
        super().__init__(nn.Flatten(), nn.Unflatten(1, shape), network)


@checked
class MLP(Network):
    """Dense layers with no pooling, since position along the AP axis is an AP's identity.

    The first `plain_channels` of the feature go in as they are. Any others are first mixed down to
    `mixed_channels` at each AP.
    """

    def __init__(
        self,
        input_shape: tuple[int, ...],
        num_places: int,
        hidden: PositiveInt = 320,
        layers: PositiveInt = 2,
        dropout: Dropout = 0.2,
        plain_channels: NonNegativeInt = 8,
        mixed_channels: PositiveInt = 2,
    ) -> None:
        super().__init__()
        self.channels, height, length = image_shape(input_shape)
        self.plain = min(plain_channels, self.channels)
        self.mix = nn.Linear(self.channels, mixed_channels) if self.channels > self.plain else None
        size = height * length * (self.plain + (0 if self.mix is None else mixed_channels))
        stack: list[nn.Module] = []
        for _ in range(layers):
            stack += [nn.Linear(size, hidden), nn.BatchNorm1d(hidden), nn.GELU(), nn.Dropout(dropout)]
            size = hidden
        self.dense = nn.Sequential(*stack, nn.Linear(size, num_places))

    def forward(self, features: Tensor) -> Tensor:
        values = features.flatten(1)
        if self.mix is not None:
            channels = values.unflatten(1, (self.channels, -1))
            mixed = nn.functional.gelu(self.mix.weight @ channels + self.mix.bias[:, None])
            values = (torch.cat([channels[:, : self.plain], mixed], dim=1) if self.plain else mixed).flatten(1)
        return self.dense(values)
