"""The matcher's widest layer, which sees every pair of a candidate and a radio."""

from typing import Any

import torch
from torch import Tensor

SCANS_PER_PASS = 4


def _hidden(weight: Tensor, pairs: Tensor, bias: Tensor) -> Tensor:
    return torch.mm(weight, pairs.flatten(1)).unflatten(1, pairs.shape[1:]).add_(bias[:, :, None]).relu_()


def sum_over_radios(weight: Tensor, pairs: Tensor, bias: Tensor, gate: Tensor) -> Tensor:
    """(channels, scans, candidates) a dense layer's outputs, summed over radios.

    Args:
        weight: (channels, features).
        pairs: (features, scans, candidates, radios).
        bias: (channels, scans, radios).
        gate: (scans, radios) what each radio counts for.
    """
    return (_hidden(weight, pairs, bias) * gate[:, None]).sum(3)


class SumOverRadios(torch.autograd.Function):
    """The same, a few scans at a time in both directions. It stays in a CPU's cache, and is twice as quick."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, pairs: Tensor, bias: Tensor, gate: Tensor) -> Tensor:
        ctx.save_for_backward(weight, pairs, bias, gate)
        passes = zip(
            pairs.split(SCANS_PER_PASS, 1), bias.split(SCANS_PER_PASS, 1), gate.split(SCANS_PER_PASS), strict=True
        )
        return torch.cat([sum_over_radios(weight, *part) for part in passes], 1)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, Tensor, Tensor]:
        weight, pairs, bias, gate = ctx.saved_tensors
        to_weight, to_bias, to_gate = torch.zeros_like(weight), torch.empty_like(bias), torch.empty_like(gate)
        upstream = upstream.contiguous()[..., None]
        for start in range(0, len(gate), SCANS_PER_PASS):
            scans = slice(start, start + SCANS_PER_PASS)
            hidden = _hidden(weight, pairs[:, scans], bias[:, scans])
            to_gate[scans] = (hidden * upstream[:, scans]).sum(0).sum(1)
            to_hidden = hidden.sign_().mul_(upstream[:, scans]).mul_(gate[scans, None])
            to_bias[:, scans] = to_hidden.sum(2)
            to_weight.addmm_(to_hidden.flatten(1), pairs[:, scans].flatten(1).T)
        return to_weight, None, to_bias, to_gate
