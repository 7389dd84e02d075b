"""Dividing a survey into what is trained on, validated on and tested on."""

from dataclasses import dataclass, replace

import numpy as np

from cwtloc.errors import UserError
from cwtloc.survey.splits import FEWEST_SPOTS_TO_SPARE, Holdout, SplitRule
from cwtloc.survey.survey import Survey, merge
from cwtloc.survey.tasks import labelled_for
from cwtloc.training.method import Method

WITHHELD_SHARE = 0.2


@dataclass(frozen=True)
class TrainingSide:
    """The scans that may be learnt from.

    Attributes:
        everything: What a refit trains on: all but an official validation set.
    """

    task: str
    train: Survey
    validation: Survey
    everything: Survey
    holdout: Holdout
    recorded_scans: int


def with_copies(survey: Survey, method: Method) -> Survey:
    """The survey followed by its augmented copies. A leaky split's survey already has them."""
    if method.alters_batches or survey.labels["is_copy"].any():
        return survey
    copies = method.augment.copies(survey, np.random.default_rng(method.seed))
    if not len(copies):
        return survey
    return merge([survey, replace(copies, labels=copies.labels.assign(is_copy=True), notes=())])


def numbered(survey: Survey, task: str) -> Survey:
    """The task's scans, each with its row number in the survey."""
    labels = survey.labels.assign(scan=np.arange(len(survey)), is_copy=False)
    return labelled_for(replace(survey, labels=labels), task)


def hold_out_test(survey: Survey, task: str, rule: SplitRule, method: Method) -> tuple[Survey, Survey, Holdout]:
    """The training side, the test scans and how they were chosen."""
    survey = numbered(survey, task)
    if rule.name == "leaky":
        if method.alters_batches:
            raise UserError("split=leaky needs an augmentation that appends copies: use augment=awgn.")
        survey = with_copies(survey, method)
    holdout = rule.test(survey, task)
    return survey.take(~holdout.mask), survey.take(holdout.mask), holdout


def hold_out_validation(survey: Survey, task: str, rule: SplitRule, method: Method) -> TrainingSide:
    holdout = rule.validation(survey, task)
    training, validating = ~holdout.mask, holdout.mask
    everything = survey.take(training) if rule.uses_official_validation(survey) else survey
    if method.refit and task == "position" and everything is survey:
        training, validating, holdout = _withhold_spots(survey, holdout, rule.seed)
    recorded = int((~everything.labels["is_copy"]).sum())
    return TrainingSide(task, survey.take(training), survey.take(validating), everything, holdout, recorded)


def _withhold_spots(survey: Survey, holdout: Holdout, seed: int) -> tuple[np.ndarray, np.ndarray, Holdout]:
    """Make half of validation lie on points that training never saw.

    A phone is rarely on a surveyed point. Revisits of surveyed points understate its error, and
    withheld points, with twice the gap around them, overstate it. An even mix lies between.
    """
    spots, rooms, training = survey.spots(), survey.rooms(), ~holdout.mask
    placed = ~np.isnan(survey.coordinates()).any(axis=1)
    revisits = holdout.mask & placed & np.isin(spots, spots[training])
    candidates = np.unique(spots[revisits])
    if revisits.sum() <= holdout.mask.sum() / 2 or len(candidates) < FEWEST_SPOTS_TO_SPARE:
        return training, holdout.mask, holdout
    rng = np.random.default_rng(seed)
    withheld = np.isin(spots, rng.choice(candidates, round(WITHHELD_SHARE * len(candidates)), replace=False))
    withheld &= np.isin(rooms, rooms[training & placed & ~withheld])  # no room may vanish
    if withheld.sum() < FEWEST_SPOTS_TO_SPARE:
        return training, holdout.mask, holdout
    halves = np.flatnonzero(withheld), np.flatnonzero(holdout.mask & ~withheld)
    validating = np.zeros(len(survey), bool)
    for rows in halves:
        validating[rng.choice(rows, min(map(len, halves)), replace=False)] = True
    return training & ~withheld, validating, replace(holdout, how=f"{holdout.how} and held-out points")
