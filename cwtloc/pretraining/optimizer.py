"""Muon for the dense layers and AdamW for the rest, which trains the matcher in fewer steps than AdamW alone."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Jordan's coefficients, as in torch.optim.Muon
SMALLEST_MATRIX = 9


class MuonAndAdamW(torch.optim.AdamW):
    """torch's own Muon works in bfloat16, which on most CPUs takes longer than the rest of a step."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, muon_lr: float, weight_decay: float) -> None:
        parameters = list(parameters)
        self.matrices = [each for each in parameters if each.ndim == 2 and min(each.shape) >= SMALLEST_MATRIX]
        others = [each for each in parameters if all(each is not matrix for matrix in self.matrices)]
        groups: list[dict[str, Any]] = [{"params": others}, {"params": self.matrices, "lr": muon_lr}]
        super().__init__(groups, lr, weight_decay=weight_decay)
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        group = self.param_groups[1]
        with torch.no_grad():
            for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
                assert matrix.grad is not None
                update = orthogonalised(matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
                size = group["lr"] * max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)
                matrix.grad = None  # AdamW then passes it over
        super().step()
        return loss


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, second, third = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=second, alpha=third), matrix, beta=first)
    return matrix
