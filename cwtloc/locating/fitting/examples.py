"""From a labelled survey to what an estimator learns from."""

from dataclasses import replace
from functools import cache

import numpy as np

from cwtloc.errors import UserError
from cwtloc.estimators.protocol import Examples, Site
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.inference.decoder import Decoder
from cwtloc.survey.anchors import make_places
from cwtloc.survey.order import order_access_points
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import labelled_for
from cwtloc.survey.unsettled import unsettled_access_points


def task_scans(survey: Survey, task: str) -> Survey:
    """The task's scans, each with its row number in the survey."""
    labels = survey.labels.assign(scan=np.arange(len(survey)), is_copy=False)
    return labelled_for(replace(survey, labels=labels), task)


def max_age_s(survey: Survey, task: str, method: Method) -> float | None:
    """The method's, if readings have ages and a stale one would have been heard at another position."""
    is_walked = task == "position" and survey.heard.ages_s is not None and survey.spots().max() > len(survey) / 2
    return method.max_age_s if is_walked else None


def require_two_places(examples: Examples) -> None:
    if len(examples.site.places) == 1:
        raise UserError(
            f"The training scans of {examples.survey.name} all come from one {examples.site.task}, so there is nothing "
            f"to tell apart: add scans from at least one other {examples.site.task}."
        )


def make_decoder(site: Site, method: Method) -> Decoder:
    return Decoder(site.places, site.task == "position", method.decoding.top_k)


def make_examples(
    survey: Survey, task: str, method: Method, validation: Survey | None = None, max_age_s: float | None = None
) -> Examples:
    """The scans, with the APs and places that they make."""
    survey = survey.fresh(max_age_s and max_age_s / 2)  # a survey can be stricter: an earlier scan has the rest
    held_out, heard = survey.take(slice(0)) if validation is None else validation, survey.heard_access_points()
    if not heard:
        raise UserError(f"No access point is heard in the training scans of {survey.name}: check its readings.")
    places, place_of_scan = make_places(survey, task, None if method.decoding.squares else method.decoding.max_places)
    if method.drop_unsettled:
        unsettled = set(unsettled_access_points(survey, place_of_scan))
        heard = [name for name in heard if name not in unsettled]
    site = Site(task, order_access_points(heard, survey, method.ap_order, method.seed), places)
    truth = cache(lambda: places.truth(held_out))

    def cost(probabilities: np.ndarray) -> float:
        decoder = make_decoder(site, method)
        outputs = decoder({"probabilities": probabilities.astype(np.float32)})
        return float(decoder.costs(outputs, truth()).mean())

    return Examples(site, survey, place_of_scan, held_out, cost, method.seed)
