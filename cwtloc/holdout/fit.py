"""Fitting a method to the training side of a survey. Every run goes through `fit_method`."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Examples, Fitted
from cwtloc.holdout.choices import Scored, calibrate, cross_fitted
from cwtloc.holdout.sides import TrainingSide, thinned
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.fitting.examples import make_decoder, make_examples, max_age_s, require_two_places
from cwtloc.locating.fitting.fit import Fit, finished, fit
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.fitting.held_out import HeldOut
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.locating.fitting.motion import with_velocities


def fit_method(side: TrainingSide, method: Method, logger: Any = None) -> Fit:
    if method.cross_validation:
        return fit(side.everything, side.task, method)
    started, age_s = time.perf_counter(), max_age_s(side.everything, side.task, method)
    validation = thinned(with_velocities(side.validation), method.decoding.max_validation_scans).fresh(age_s)
    final = examples = replace(make_examples(side.train, side.task, method, validation, age_s), logger=logger)
    require_two_places(examples)
    if method.refit and len(side.everything) > len(side.train):
        examples = replace(examples, provisional=True)
        final = replace(make_examples(side.everything, side.task, method, max_age_s=age_s), logger=logger)
    skipped = {name: reason for name, each in method.estimators.items() if (reason := each.unsuited(final))}
    skipped = skipped if len(skipped) < len(method.estimators) else {}
    fitted = {name: each.fit(examples) for name, each in method.estimators.items() if name not in skipped}
    extras, decoder = _extras(fitted, examples), make_decoder(examples.site, method)
    fusion = Fusion.of({name: method.estimators[name].shares[0] for name in fitted}, method.decoding.means[0])
    model = Model(examples.site, fitted, fusion, decoder, decoder.uncalibrated("radius_m" in extras), age_s)

    held_out = None
    if len(validation):
        scored, places = Scored.of(model, validation, side), model.site.places
        outputs = cross_fitted(model, method, scored, validation)
        table = prediction_table(validation, places.answers(outputs), places).join(
            validation.labels.filter(["velocity"])
        )
        table = table.assign(weight=1, group=table["spot"], **{name: outputs[name] for name in extras & {"distance"}})
        held_out = HeldOut(table, side.holdout.how, side.holdout.optimistic, side.on_surveyed_points)
        model = calibrate(model, method, scored)
        skipped |= dict.fromkeys(fitted.keys() - model.estimators.keys(), "held-out scans did better without it")

    if final is not examples:
        fitted = {name: method.estimators[name].fit(final, earlier) for name, earlier in model.estimators.items()}
        model = replace(model, site=final.site, estimators=fitted, decoder=make_decoder(final.site, method))
    model = finished(model, side.everything, final, held_out, "elsewhere" in extras)
    return Fit(model, side.everything, final, time.perf_counter() - started, held_out, skipped)


def _extras(fitted: Mapping[str, Fitted], examples: Examples) -> set[str]:
    """The names of what the estimators give."""
    rssi = examples.survey.readings(examples.site.access_points, slice(1))
    return {name for each in fitted.values() for name in each.score(rssi)}


def require_exportable(method: Method) -> None:
    if names := [name for name, estimator in method.estimators.items() if not estimator.exports]:
        what = "kNN, trees or scikit-learn's estimators" if names[0] == "model" else f"the estimator {names[0]!r}"
        raise UserError(f"Only networks and the matcher export to ONNX, not {what}: drop export=true or use model=mlp.")


def check(side: TrainingSide, method: Method) -> None:
    """Refuse settings that cannot work, before anything is trained or written."""
    examples = make_examples(side.train, side.task, method)
    if not method.cross_validation:
        require_two_places(examples)
    for estimator in method.estimators.values():
        estimator.check(examples.site)
