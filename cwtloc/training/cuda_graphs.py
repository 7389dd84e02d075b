"""Training steps replayed as CUDA graphs. Starting a small network's kernels takes most of a step."""

from collections.abc import Callable

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from cwtloc.errors import UserError


def check_graphs(trainer: pl.Trainer) -> None:
    """A replay overwrites the gradients of the one before, so they cannot be added up."""
    is_plain = trainer.precision == "32-true" and trainer.accumulate_grad_batches == 1
    if trainer.strategy.root_device.type != "cuda" or not is_plain:
        raise UserError("cuda_graphs needs an NVIDIA GPU, 32-bit precision and no gradient accumulation: leave it out.")


class _Loss(nn.Module):
    def __init__(self, network: nn.Module, loss: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.network, self.loss = network, loss

    def forward(self, features: Tensor, targets: Tensor) -> Tensor:
        return self.loss(self.network(features), targets)


class GraphedLoss:
    """The network's loss and its gradients, recorded once for each size of batch.

    A replay runs no Python, so it misses hooks on the network, and changes to it such as freezing a layer.
    """

    def __init__(self, network: nn.Module, loss: Callable[[Tensor, Tensor], Tensor], trainer: pl.Trainer) -> None:
        check_graphs(trainer)
        self._network, self._loss, self._graphs = network, loss, dict[int, Callable[..., Tensor]]()

    def __call__(self, features: Tensor, targets: Tensor) -> Tensor:
        if len(features) not in self._graphs:
            samples = features.detach().clone().requires_grad_(features.requires_grad), targets.clone()
            self._graphs[len(features)] = torch.cuda.make_graphed_callables(_Loss(self._network, self._loss), samples)  # type: ignore[assignment]
        return self._graphs[len(features)](features, targets).clone()  # the next replay overwrites it
