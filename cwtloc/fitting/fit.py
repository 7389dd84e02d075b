"""Fitting a method to a survey. Every command, run and test goes through `fit`."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Examples, Site
from cwtloc.evaluation.predictions import prediction_table
from cwtloc.fitting.calibration import HeldOut, calibrate
from cwtloc.fitting.fusion import Fusion
from cwtloc.fitting.holdout import TrainingSide, thinned, with_copies
from cwtloc.fitting.method import Method
from cwtloc.fitting.model import Model
from cwtloc.inference.decoder import Decoder
from cwtloc.survey.anchors import make_places
from cwtloc.survey.order import order_access_points
from cwtloc.survey.survey import Survey
from cwtloc.survey.upkeep import unsettled_access_points


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and what is known of it.

    Attributes:
        examples: What it was finally fitted on.
        validation: Predictions for the validation scans, made before any refit; None without them.
        validation_distances: (scans,) how unlike the survey each of those was, if an estimator tells.
    """

    model: Model
    side: TrainingSide
    examples: Examples
    seconds: float
    validation: pd.DataFrame | None = None
    validation_distances: np.ndarray | None = None


def fit(side: TrainingSide, method: Method, logger: Any = None) -> Fit:
    started = time.perf_counter()
    validation, predictions, distances = thinned(side.validation), None, None
    examples = replace(make_examples(side.train, validation, side.task, method), logger=logger)
    model = _fit_estimators(examples, method)
    if len(validation):
        held_out = HeldOut.of(model, validation, side.holdout.optimistic)
        model = calibrate(model, method, held_out)
        outputs = model.decoder(held_out.fused(model), model.calibration)
        predictions, distances = (
            prediction_table(validation, model.site.places.answers(outputs)),
            outputs.get("distance"),
        )
    if method.refit and len(side.everything) > len(side.train):
        examples = make_examples(side.everything, validation.take(np.arange(0)), side.task, method)
        model = _fit_estimators(examples, method, like=model)
    return Fit(model, side, examples, time.perf_counter() - started, predictions, distances)


def check(side: TrainingSide, method: Method, export: bool) -> None:
    """Refuse an impossible request, before anything is trained or written."""
    if export and (names := [name for name, estimator in method.estimators.items() if not estimator.exports]):
        raise UserError(
            f"Only networks export to ONNX, not kNN, trees or this {names[0]}: drop export=true or use model=mlp."
        )
    site = make_examples(side.train, side.validation, side.task, method).site
    for estimator in method.estimators.values():
        estimator.check(site)


def make_decoder(site: Site, method: Method) -> Decoder:
    return Decoder(site.places, site.task == "position", method.decoding.top_k)


def make_examples(recorded: Survey, validation: Survey, task: str, method: Method) -> Examples:
    """The scans with their copies, and the APs and places that they make."""
    heard = recorded.heard_access_points()
    if not heard:
        raise UserError(f"No access point is heard in the training scans of {recorded.name}: check its readings.")
    survey = with_copies(recorded, method)
    places, place_of_scan = make_places(survey, task, method.decoding.max_places)
    if method.drop_unsettled:
        unsettled = set(unsettled_access_points(recorded, place_of_scan[: len(recorded)]))
        heard = [name for name in heard if name not in unsettled]
    site = Site(task, order_access_points(heard, recorded, method.ap_order, method.seed), places)

    def cost(probabilities: np.ndarray) -> float:
        decoder = make_decoder(site, method)
        outputs = decoder({"probabilities": probabilities.astype(np.float32)})
        return float(decoder.costs(outputs, places.truth(validation)).mean())

    return Examples(site, survey, place_of_scan, validation, cost, method.seed)


def _fit_estimators(examples: Examples, method: Method, like: Model | None = None) -> Model:
    """With `like`, an earlier model on fewer scans, what its validation chose is kept."""
    decoder = make_decoder(examples.site, method)
    if like is not None:
        fitted = {name: method.estimators[name].fit(examples, earlier) for name, earlier in like.estimators.items()}
        return Model(examples.site, fitted, like.fusion, decoder, like.calibration)
    fitted = {name: estimator.fit(examples) for name, estimator in method.estimators.items()}
    fusion = Fusion.of({name: method.estimators[name].shares[0] for name in fitted})
    return Model(examples.site, fitted, fusion, decoder, decoder.uncalibrated())
