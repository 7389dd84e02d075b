"""Fitting the matcher to a survey: test it on folds, then let it learn from every scan."""

import time
from dataclasses import dataclass, field, replace

from cwtloc.estimators.protocol import Examples
from cwtloc.locating.fitting.cross_validation import cross_validate
from cwtloc.locating.fitting.examples import make_decoder, make_examples, max_age_s, require_two_places
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.fitting.held_out import HeldOut
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.locating.fitting.motion import learn_motion, with_velocities
from cwtloc.locating.inference.familiarity import Familiarity
from cwtloc.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and what is known of it.

    Attributes:
        survey: All that it learnt from, as that was given.
        examples: The same, as its estimators had it.
        held_out: None if there were too few scans to test any.
        skipped: The estimators that it does without, each with the reason.
    """

    model: Model
    survey: Survey
    examples: Examples
    seconds: float
    held_out: HeldOut | None
    skipped: dict[str, str] = field(default_factory=dict)


def fit(survey: Survey, task: str, method: Method) -> Fit:
    """From what `task_scans` gives."""
    started, age_s = time.perf_counter(), max_age_s(survey, task, method)
    examples = make_examples(survey, task, method, max_age_s=age_s)
    if task == "position":
        require_two_places(examples)
    fitted = {name: estimator.fit(examples) for name, estimator in method.estimators.items()}
    folds, decoder = cross_validate(with_velocities(survey), task, method, age_s), make_decoder(examples.site, method)
    calibration = decoder.uncalibrated(True).with_(sharpness=folds.sharpness, radius_scale=folds.radius_scale)
    model = Model(examples.site, fitted, Fusion(weights=dict.fromkeys(fitted, 1)), decoder, calibration, age_s)
    model = finished(model, survey, examples, folds.held_out, doubts=True)
    return Fit(model, survey, examples, time.perf_counter() - started, folds.held_out)


def finished(model: Model, survey: Survey, examples: Examples, held_out: HeldOut | None, doubts: bool) -> Model:
    """With its rule for unknown scans, and with how people move. `doubts` is as for `Familiarity.of`."""
    heard = examples.survey.heard_of(examples.site.access_points)
    predictions = held_out.predictions if held_out else None
    distances = None if predictions is None else predictions.get("distance")
    return replace(
        model,
        familiarity=Familiarity.of(heard, examples.place_of_scan, distances, doubts),
        motion=learn_motion(survey, model.max_age_s, predictions),
    )
