"""Choices made on validation scans: the fusion, the confidence and the radius.

Held-out scans from the same visit or the same points are easier than a phone's will be. They may
make a model less sure of itself, but never more.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cwtloc.estimators.protocol import Fitted
from cwtloc.holdout.sides import TrainingSide
from cwtloc.locating.fitting.calibration import PRIOR_BLOCKS, SCANS_PER_BLOCK, best_sharpness, tempered
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model, dense_batches, scores_of
from cwtloc.locating.inference.decoder import COVERAGE, Calibration, Decoder
from cwtloc.runtime import Arrays, joined
from cwtloc.survey.places import ANSWER_OUTPUTS, Truth
from cwtloc.survey.survey import Survey

CLEAR_GAIN = 2.0  # standard errors by which a setting must beat the default
PRIOR_BLOCKS_TO_WIDEN = 2  # a radius that is too small is the worse mistake
RADIUS_BOUNDS, SHARPNESS_BOUNDS = (0.8, 2.5), (0.5, 1.5)


@dataclass(frozen=True, eq=False)
class Scored:
    """Validation scans, as each variant of each estimator scored them.

    Attributes:
        radius_weights: (scans,) what each counts for when the radius is fitted.
        optimistic: They share visits with training. They would favour an estimator that memorises the
            visit, which fails on the next one, so the fusion keeps its defaults.
        on_surveyed_points: They stand where training scans stood, although a phone may be anywhere.
    """

    scores: Mapping[str, Mapping[Fitted, Arrays]]
    truth: Truth
    radius_weights: np.ndarray
    optimistic: bool
    on_surveyed_points: bool

    @classmethod
    def of(cls, model: Model, validation: Survey, side: TrainingSide) -> Self:
        optimistic = side.holdout.optimistic
        scores = {
            name: {
                variant: joined([scores_of(variant, rssi) for rssi in dense_batches(validation, model.site)])
                for variant in fitted.variants()[: 1 if optimistic else None]
            }
            for name, fitted in model.estimators.items()
        }
        weights = validation.labels["radius_weight"].to_numpy()
        return cls(scores, model.site.places.truth(validation), weights, optimistic, side.on_surveyed_points)

    def take(self, rows: np.ndarray) -> Self:
        scores = {
            name: {fitted: {key: values[rows] for key, values in own.items()} for fitted, own in variants.items()}
            for name, variants in self.scores.items()
        }
        return replace(self, scores=scores, truth=self.truth.take(rows), radius_weights=self.radius_weights[rows])

    def fused(self, model: Model) -> Arrays:
        return model.fusion({name: self.scores[name][fitted] for name, fitted in model.estimators.items()})


def calibrate(model: Model, method: Method, scored: Scored) -> Model:
    """The model with the choices that these scans make. With no scans, those are the defaults."""
    candidates = _fusions(model, method, scored)
    truth, decoder, default = scored.truth, model.decoder, model.calibration
    if not len(truth.label):
        return candidates[0]

    def costs(scores: Arrays, calibration: Calibration) -> np.ndarray:
        return decoder.costs(decoder(scores, calibration), truth)

    model = candidates[0]
    if len(candidates) > 1 and not scored.optimistic:
        model = candidates[_clear_winner(np.array([costs(scored.fused(each), default) for each in candidates]))]
    scores = scored.fused(model)
    smoothings = [default.with_(smoothing_m=each * decoder.places.spacing_m) for each in method.decoding.smoothings]
    chosen = min(smoothings, key=lambda each: costs(scores, each).mean()) if smoothings[1:] else smoothings[0]
    plain = decoder(scores, chosen.with_(sharpness=1, radius_scale=1, radius_offset_m=0))
    changes = _fit_confidence(decoder, plain, scored) | _fit_radius(decoder, plain, scored, "radius_m" in scores)
    return replace(model, calibration=chosen.with_(**changes))


def cross_fitted(model: Model, method: Method, scored: Scored, validation: Survey) -> Arrays:
    """The outputs for the held-out scans, each half calibrated on the other half."""
    groups = validation.visits()
    if groups.max() < 3:  # blocks of a walk, or whole places
        spots = pd.factorize(validation.spots())[0]
        groups = 4 * spots // (spots.max() + 1) if spots.max() >= 3 else spots
    halves = [np.flatnonzero(groups % 2 == half) for half in range(2)]
    parts = []
    for own, other in (halves, halves[::-1]):
        if len(own):
            calibrated = calibrate(model, method, scored.take(other))
            outputs = model.decoder(scored.take(own).fused(calibrated), calibrated.calibration)
            parts.append({name: outputs[name] for name in (*ANSWER_OUTPUTS, "distance") if name in outputs})
    return {name: values[np.concatenate(halves).argsort()] for name, values in joined(parts).items()}


def _fusions(model: Model, method: Method, scored: Scored) -> list[Model]:
    """Every combination of the estimators' variants, their shares and the kind of mean, the default first."""
    names = list(model.estimators)
    candidates = []
    for variants, shares, mean in itertools.product(
        itertools.product(*(scored.scores[name] for name in names)),
        itertools.product(*(method.estimators[name].shares for name in names)) if names[1:] else [(1.0,)],
        method.decoding.means[: len(names)],
    ):
        weights = Fusion.of(dict(zip(names, shares, strict=True)), mean).weights
        # One without weight is dropped, unless it also tells how far to trust the answer.
        kept = {
            name: fitted
            for name, fitted in zip(names, variants, strict=True)
            if weights[name] or {"distance", "elsewhere"} & scored.scores[name][fitted].keys()
        }
        candidates.append(
            replace(model, estimators=kept, fusion=Fusion.of({name: weights[name] for name in kept}, mean))
        )
    return candidates


def _clear_winner(costs: np.ndarray) -> int:
    """Of (candidates, scans) costs, the one with the best lower bound on its gain over the first, or the first."""
    block = max(1, min(SCANS_PER_BLOCK, costs.shape[1] // 50))
    gains = (costs[0] - costs)[:, : costs.shape[1] // block * block].reshape(len(costs), -1, block).mean(axis=2)
    if gains.shape[1] < 2:
        return 0
    bounds = gains.mean(axis=1) - CLEAR_GAIN * gains.std(axis=1, ddof=1) / math.sqrt(gains.shape[1])
    return int(bounds.argmax()) if bounds.max() > 1e-6 else 0


def _fit_confidence(decoder: Decoder, outputs: Arrays, scored: Scored) -> dict[str, float]:
    """Temperature scaling against Platt's targets, so that a few right answers do not mean certainty."""
    known = scored.truth.label >= 0
    if not decoder.places.labels.any() or not known.any():
        return {}
    chosen = decoder.places.labels[outputs["place"][known]]
    right = chosen == scored.truth.label[known]
    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    pretrained = "elsewhere" in outputs
    if pretrained:  # its prior guards against certainty already
        targets = right.astype(float)
    sharpness = best_sharpness(outputs["label_probabilities"][known], chosen, targets)
    if pretrained:
        sharpness = tempered(sharpness, len(right), SHARPNESS_BOUNDS)
    return {"sharpness": min(sharpness, 1) if scored.optimistic or scored.on_surveyed_points else sharpness}


def _fit_radius(decoder: Decoder, outputs: Arrays, scored: Scored, pretrained: bool) -> dict[str, float]:
    """Split conformal prediction: scale the answer's own spread until it covers `COVERAGE` of scans."""
    placed = ~np.isnan(scored.truth.position_m).any(axis=1)
    if not decoder.places.located.any() or not placed.any():
        return {}
    spread, errors = outputs["radius_m"][placed], scored.truth.errors_m(outputs["position"])[placed]
    easy, default = scored.optimistic or scored.on_surveyed_points, decoder.uncalibrated(pretrained)
    offset = default.radius_offset_m
    if not (pretrained or easy):  # the offset keeps a confident answer from getting no radius at all
        offset = max(float(np.quantile(spread, 0.5, method="lower")) / 2, decoder.places.spacing_m / 10)
    scales = errors / (spread + offset)
    order = scales.argsort()
    covered = scored.radius_weights[placed][order].cumsum()
    scale = max(0.1, float(scales[order[min(len(errors) - 1, (covered < COVERAGE * (covered[-1] + 1)).sum())]]))
    if pretrained and decoder.anywhere:  # on surveyed points, another visit shows all that there is to see
        prior = PRIOR_BLOCKS if scale < default.radius_scale else PRIOR_BLOCKS_TO_WIDEN
        scale = default.radius_scale * tempered(scale / default.radius_scale, len(errors), RADIUS_BOUNDS, prior)
    return {"radius_offset_m": offset, "radius_scale": max(scale, default.radius_scale) if easy else scale}
