"""Fitting a method to a survey. Every command, run and test goes through `fit`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Examples, Fitted, Site
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.fitting.calibration import HeldOut, calibrate, cross_fitted
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.fitting.holdout import TrainingSide, thinned
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.locating.fitting.motion import learn_motion, with_velocities
from cwtloc.locating.inference.decoder import Decoder
from cwtloc.locating.inference.familiarity import Familiarity
from cwtloc.survey.anchors import make_places
from cwtloc.survey.order import order_access_points
from cwtloc.survey.survey import Survey
from cwtloc.survey.unsettled import unsettled_access_points


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and what is known of it.

    Attributes:
        examples: What it was finally fitted on.
        validation: Predictions for the validation scans, made before any refit, and each with a calibration
            that other scans chose. None without them.
        skipped: The estimators that it does without, each with the reason.
    """

    model: Model
    side: TrainingSide
    examples: Examples
    seconds: float
    validation: pd.DataFrame | None
    skipped: dict[str, str]


def fit(side: TrainingSide, method: Method, logger: Any = None) -> Fit:
    started = time.perf_counter()
    max_age_s = method.max_age_s if _is_walked(side) else None
    survey_age_s = max_age_s and max_age_s / 2  # a survey can be stricter: an earlier scan has what it leaves out
    validation = thinned(with_velocities(side.validation), method.decoding.max_validation_scans).fresh(max_age_s)
    examples = replace(make_examples(side.train.fresh(survey_age_s), validation, side.task, method), logger=logger)
    final = examples
    if method.refit and len(side.everything) > len(side.train):
        examples = replace(examples, provisional=True)
        final = make_examples(side.everything.fresh(survey_age_s), validation.take(slice(0)), side.task, method)
        final = replace(final, logger=logger)
    skipped = {name: reason for name, each in method.estimators.items() if (reason := each.unsuited(final))}
    skipped = skipped if len(skipped) < len(method.estimators) else {}
    fitted = {name: each.fit(examples) for name, each in method.estimators.items() if name not in skipped}
    extras, decoder = _extras(fitted, examples), make_decoder(examples.site, method)
    fusion = Fusion.of({name: method.estimators[name].shares[0] for name in fitted}, method.decoding.means[0])
    model = Model(examples.site, fitted, fusion, decoder, decoder.uncalibrated("radius_m" in extras), max_age_s)

    predictions = outputs = None
    if len(validation):
        held_out = HeldOut.of(model, validation, side)
        outputs = cross_fitted(model, method, held_out, validation)
        predictions = prediction_table(validation, model.site.places.answers(outputs), model.site.places)
        model = calibrate(model, method, held_out)
        skipped |= dict.fromkeys(fitted.keys() - model.estimators.keys(), "held-out scans did better without it")

    if final is not examples:
        fitted = {name: method.estimators[name].fit(final, earlier) for name, earlier in model.estimators.items()}
        model = replace(model, site=final.site, estimators=fitted, decoder=make_decoder(final.site, method))
    heard = final.survey.heard_of(final.site.access_points)
    familiarity = Familiarity.of(heard, final.place_of_scan, outputs, "elsewhere" in extras)
    model = replace(
        model, familiarity=familiarity, motion=learn_motion(side.everything, max_age_s, validation, predictions)
    )
    return Fit(model, side, final, time.perf_counter() - started, predictions, skipped)


def _extras(fitted: Mapping[str, Fitted], examples: Examples) -> set[str]:
    """The names of what the estimators give."""
    rssi = examples.survey.readings(examples.site.access_points, slice(1))
    return {name for each in fitted.values() for name in each.score(rssi)}


def _is_walked(side: TrainingSide) -> bool:
    """Whether readings have ages, and a stale one would have been heard at another position."""
    survey = side.everything
    return side.task == "position" and survey.heard.ages_s is not None and survey.spots().max() > len(survey) / 2


def require_exportable(method: Method) -> None:
    if names := [name for name, estimator in method.estimators.items() if not estimator.exports]:
        what = "kNN, trees or scikit-learn's estimators" if names[0] == "model" else f"the estimator {names[0]!r}"
        raise UserError(f"Only networks and the matcher export to ONNX, not {what}: drop export=true or use model=mlp.")


def check(side: TrainingSide, method: Method) -> None:
    """Refuse settings that cannot work, before anything is trained or written."""
    site = make_examples(side.train, side.validation, side.task, method).site
    for estimator in method.estimators.values():
        estimator.check(site)


def make_decoder(site: Site, method: Method) -> Decoder:
    return Decoder(site.places, site.task == "position", method.decoding.top_k)


def make_examples(survey: Survey, validation: Survey, task: str, method: Method) -> Examples:
    """The scans, with the APs and places that they make."""
    heard = survey.heard_access_points()
    if not heard:
        raise UserError(f"No access point is heard in the training scans of {survey.name}: check its readings.")
    places, place_of_scan = make_places(survey, task, None if method.decoding.squares else method.decoding.max_places)
    if method.drop_unsettled:
        unsettled = set(unsettled_access_points(survey, place_of_scan))
        heard = [name for name in heard if name not in unsettled]
    site = Site(task, order_access_points(heard, survey, method.ap_order, method.seed), places)
    truth = cache(lambda: places.truth(validation))

    def cost(probabilities: np.ndarray) -> float:
        decoder = make_decoder(site, method)
        outputs = decoder({"probabilities": probabilities.astype(np.float32)})
        return float(decoder.costs(outputs, truth()).mean())

    return Examples(site, survey, place_of_scan, validation, cost, method.seed)
