"""Choices made on validation scans: the fusion, the confidence and the radius."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from cwtloc.estimators.protocol import Fitted
from cwtloc.fitting.fusion import Fusion
from cwtloc.fitting.method import Method
from cwtloc.fitting.model import Model, dense_batches
from cwtloc.graphs import Arrays, joined
from cwtloc.inference.decoder import Calibration, Decoder
from cwtloc.survey.places import Truth
from cwtloc.survey.survey import Survey

COVERAGE = 0.9
CLEAR_GAIN = 2.0  # standard errors by which a setting must beat the default
SCANS_PER_STRETCH = 10  # neighbouring scans are alike, so they count as one for that standard error
SHARPNESSES = np.logspace(-2, 3, 51, base=2)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Validation scans, as each variant of each estimator scored them.

    Attributes:
        radius_weights: (scans,) what each counts for when the radius is fitted.
        optimistic: They share visits with training. They would favour an estimator that memorises the
            visit, which fails on the next one, so the fusion keeps its defaults.
    """

    scores: Mapping[str, list[tuple[Fitted, Arrays]]]
    truth: Truth
    radius_weights: np.ndarray
    optimistic: bool

    @classmethod
    def of(cls, model: Model, validation: Survey, optimistic: bool) -> "HeldOut":
        def scored(fitted: Fitted) -> tuple[Fitted, Arrays]:
            return fitted, joined([fitted.score(rssi) for rssi in dense_batches(validation, model.site)])

        scores = {
            name: [scored(variant) for variant in fitted.variants()[: 1 if optimistic else None]]
            for name, fitted in model.estimators.items()
        }
        return cls(
            scores, model.site.places.truth(validation), validation.labels["radius_weight"].to_numpy(), optimistic
        )

    def fused(self, model: Model) -> Arrays:
        return model.fusion({name: dict(self.scores[name])[fitted] for name, fitted in model.estimators.items()})


def calibrate(model: Model, method: Method, held_out: HeldOut) -> Model:
    """The model with the choices that these scans make."""
    model, truth, decoder = _choose_fusion(model, method, held_out), held_out.truth, model.decoder
    scores, spacing_m = held_out.fused(model), decoder.places.spacing_m
    calibration = min(
        (model.calibration.model_copy(update={"smoothing_m": each * spacing_m}) for each in method.decoding.smoothings),
        key=lambda candidate: decoder.costs(decoder(scores, candidate), truth).mean(),
    )
    plain = decoder(scores, calibration.model_copy(update={"sharpness": 1, "radius_scale": 1, "radius_offset_m": 0}))
    changes = _fit_confidence(decoder, plain, truth) | _fit_radius(decoder, plain, truth, held_out.radius_weights)
    return replace(model, calibration=Calibration(**dict(calibration) | changes))


def _choose_fusion(model: Model, method: Method, held_out: HeldOut) -> Model:
    names = list(model.estimators)
    candidates = [
        replace(
            model,
            estimators={name: fitted for name, (fitted, _) in zip(names, variants, strict=True)},
            fusion=Fusion.of(dict(zip(names, shares, strict=True)), arithmetic),
        )
        for variants in itertools.product(*(held_out.scores[name] for name in names))
        for shares in itertools.product(*(method.estimators[name].shares for name in names))
        for arithmetic in (False, True)[: len(names)]
    ]
    if held_out.optimistic or len(candidates) == 1:
        return candidates[0]
    decoder = model.decoder
    costs = [decoder.costs(decoder(held_out.fused(each), model.calibration), held_out.truth) for each in candidates]
    return candidates[_clear_winner(np.array(costs))]


def _clear_winner(costs: np.ndarray) -> int:
    """Of (candidates, scans) costs, the one with the best lower bound on its gain over the first, or the first."""
    stretch = max(1, min(SCANS_PER_STRETCH, costs.shape[1] // 50))
    gains = (costs[0] - costs)[:, : costs.shape[1] // stretch * stretch].reshape(len(costs), -1, stretch).mean(axis=2)
    if gains.shape[1] < 2:
        return 0
    bounds = gains.mean(axis=1) - CLEAR_GAIN * gains.std(axis=1, ddof=1) / math.sqrt(gains.shape[1])
    return int(bounds.argmax()) if bounds.max() > 1e-6 else 0


def _fit_confidence(decoder: Decoder, outputs: Arrays, truth: Truth) -> dict[str, float]:
    """Temperature scaling against Platt's targets, so that a few right answers do not mean certainty."""
    known = truth.label >= 0
    if not decoder.places.labels.any() or not known.any():
        return {}
    chosen = decoder.places.labels[outputs["place"][known]]
    right = chosen == truth.label[known]
    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    logarithms = np.log(outputs["label_probabilities"][known] + 1e-12)

    def loss(sharpness: float) -> float:
        confidence = softmax(sharpness * logarithms, axis=1)[np.arange(len(chosen)), chosen].clip(1e-4, 1 - 1e-4)
        return -np.mean(targets * np.log(confidence) + (1 - targets) * np.log(1 - confidence))

    return {"sharpness": min(SHARPNESSES.tolist(), key=loss)}


def _fit_radius(decoder: Decoder, outputs: Arrays, truth: Truth, weights: np.ndarray) -> dict[str, float]:
    """Split conformal prediction: scale the answer's own spread until it covers `COVERAGE` of scans."""
    placed = ~np.isnan(truth.position_m).any(axis=1)
    if not decoder.places.located.any() or not placed.any():
        return {}
    spread, errors = outputs["radius_m"][placed], truth.errors_m(outputs["position"])[placed]
    # The offset keeps a confident answer from getting no radius at all.
    offset = max(float(np.quantile(spread, 0.5, method="lower")) / 2, decoder.places.spacing_m / 10)
    scales = errors / (spread + offset)
    order = scales.argsort()
    covered = weights[placed][order].cumsum()
    rank = min(len(errors) - 1, int((covered < COVERAGE * (covered[-1] + 1)).sum()))
    return {"radius_offset_m": offset, "radius_scale": max(float(scales[order[rank]]), 0.1)}
