"""Choices made on validation scans after training: the vote, the confidence and the radius."""

import itertools
import math

import torch
from torch import Tensor

from cwtloc.models.decoder import Decoder
from cwtloc.training.datamodule import Truth
from cwtloc.training.module import errors_m
from cwtloc.training.pipeline import SCANS_PER_BATCH, Pipeline

COVERAGE = 0.9
WRONG_FLOOR_M = 4.0  # what a wrong floor costs when choosing: about one storey
CLEAR_GAIN = 2.0  # standard errors by which a setting must beat the default
SCANS_PER_STRETCH = 10  # neighbouring scans are alike, so they count as one for that standard error
SHARPNESSES = torch.logspace(-2, 3, 51, base=2)
TUNED_BUFFERS = (
    "vote.power",
    "vote.temperature",
    "vote.weight",
    "vote.arithmetic",
    "decoder.smoothing_m",
    "decoder.sharpness",
    "decoder.radius_scale",
    "decoder.radius_offset_m",
)


def scan_costs(decoder: Decoder, probabilities: Tensor, truth: Truth) -> Tensor:
    """(scans,) what each answer costs: metres for positions, else 1 for a wrong label."""
    outputs = decoder(probabilities)
    if decoder.anywhere and not truth.position.isnan().all():
        wrong_floor = decoder.levels[outputs["place"]] != truth.level
        return (errors_m(outputs, truth) + WRONG_FLOOR_M * wrong_floor).nan_to_num()
    return (decoder.labels[outputs["place"]] != truth.label).float()


@torch.no_grad()
def calibrate(
    pipeline: Pipeline,
    rssi: Tensor,
    truth: Truth,
    radius_weights: Tensor,
    smoothings: tuple[float, ...],
    optimistic: bool,
) -> None:
    """Set `TUNED_BUFFERS` from held-out (scans, access_points) dBm.

    Args:
        radius_weights: (scans,) what each counts for when the radius is fitted.
        optimistic: They share visits with training. They would favour a vote that memorises the
            visit, which fails on the next one, so the vote keeps its defaults.
    """
    pipeline.eval()
    decoder = pipeline.decoder
    probabilities = torch.cat([pipeline.network_probabilities(part) for part in rssi.split(SCANS_PER_BATCH)])
    if pipeline.vote is not None:
        probabilities = _choose_vote(pipeline, rssi, probabilities, truth, optimistic)
    costs = []
    for smoothing in smoothings:
        decoder.smoothing_m.fill_(smoothing * decoder.spacing_m)
        costs.append(scan_costs(decoder, probabilities, truth))
    decoder.smoothing_m.fill_(smoothings[int(torch.stack(costs).mean(dim=1).argmin())] * decoder.spacing_m)
    _fit_confidence(decoder, probabilities, truth)
    _fit_radius(decoder, probabilities, truth, radius_weights)


def _clear_winner(costs: list[Tensor]) -> int:
    """The candidate with the best lower bound on its gain over the first, or the first."""
    gains = costs[0] - torch.stack(costs)
    stretch = max(1, min(SCANS_PER_STRETCH, gains.shape[1] // 50))
    gains = gains[:, : gains.shape[1] // stretch * stretch].unflatten(1, (-1, stretch)).mean(dim=2)
    if gains.shape[1] < 2:
        return 0
    bounds = gains.mean(dim=1) - CLEAR_GAIN * gains.std(dim=1) / math.sqrt(gains.shape[1])
    return int(bounds.argmax()) if bounds.max() > 1e-6 else 0


def _choose_vote(pipeline: Pipeline, rssi: Tensor, network: Tensor, truth: Truth, keep_defaults: bool) -> Tensor:
    vote = pipeline.vote
    assert vote is not None
    nearest = {}

    def blended(power: float, temperature: float, weight: float, arithmetic: bool) -> Tensor:
        vote.power.fill_(power)
        vote.temperature.fill_(temperature)
        vote.weight.fill_(weight)
        vote.arithmetic.fill_(arithmetic)
        if power not in nearest:
            nearest[power] = vote.nearest(rssi)
        return vote.blend(network, nearest[power])

    candidates = list(itertools.product(vote.powers, vote.temperatures, vote.weights, (False, True)))
    if keep_defaults:
        return blended(*candidates[0])
    costs = [scan_costs(pipeline.decoder, blended(*candidate), truth) for candidate in candidates]
    return blended(*candidates[_clear_winner(costs)])


def _fit_confidence(decoder: Decoder, probabilities: Tensor, truth: Truth) -> None:
    """Temperature scaling against Platt's targets, so that a few right answers do not mean certainty."""
    known = truth.label >= 0
    if decoder.num_labels < 2 or not known.any():
        return
    decoder.sharpness.fill_(1)
    outputs = decoder(probabilities[known])
    chosen = decoder.labels[outputs["place"]]
    right = chosen == truth.label[known]
    targets = torch.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    logarithms = (outputs["label_probabilities"] + 1e-12).log()
    losses = []
    for sharpness in SHARPNESSES.tolist():
        confidence = (sharpness * logarithms).softmax(dim=1).gather(1, chosen[:, None])[:, 0]
        losses.append(torch.nn.functional.binary_cross_entropy(confidence.clamp(1e-4, 1 - 1e-4), targets))
    decoder.sharpness.fill_(float(SHARPNESSES[int(torch.stack(losses).argmin())]))


def _fit_radius(decoder: Decoder, probabilities: Tensor, truth: Truth, weights: Tensor) -> None:
    """Split conformal prediction: scale the answer's own spread until it covers `COVERAGE` of scans."""
    placed = ~truth.position.isnan().any(dim=1)
    if not decoder.located.any() or not placed.any():
        return
    decoder.radius_scale.fill_(1)
    decoder.radius_offset_m.fill_(0)
    outputs = decoder(probabilities[placed])
    spread, errors = outputs["radius_m"], errors_m(outputs, truth.take(placed))
    # The offset keeps a confident answer from getting no radius at all.
    offset = max(float(spread.median()) / 2, decoder.spacing_m / 10)
    scales, order = (errors / (spread + offset)).sort()
    covered = weights[placed][order].cumsum(dim=0)
    rank = min(len(errors) - 1, int((covered < COVERAGE * (covered[-1] + 1)).sum()))
    decoder.radius_offset_m.fill_(offset)
    decoder.radius_scale.fill_(max(float(scales[rank]), 0.1))
