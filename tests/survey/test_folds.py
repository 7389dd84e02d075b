import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cwtloc.datasets import public
from cwtloc.errors import UserError
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey


def survey_of(visits, rooms, spots, scans, seed=0):
    """Each visit goes to every spot of every room."""
    labels = pd.MultiIndex.from_product(map(range, (visits, rooms, spots, scans))).to_frame(index=False)
    labels = pd.DataFrame({"visit": labels[0], "room": labels[1], "x": 9.0 * labels[1], "y": 1.0 * labels[2]})
    return Survey(np.random.default_rng(seed).uniform(-90, -40, (len(labels), 3)), "abc", labels)


def holdouts(survey, task, folds=5, seed=0):
    return [SplitRule("folds", folds=folds, fold=fold, seed=seed).test(survey, task) for fold in range(folds)]


def fold_of(survey, task, **settings):
    masks = np.array([holdout.mask for holdout in holdouts(survey, task, **settings)])
    assert (masks.sum(axis=0) == 1).all()
    return pd.Series(masks.argmax(axis=0))


@settings(max_examples=30)
@given(*[st.integers(1, 7)] * 4, st.sampled_from(["room", "position"]), st.integers(2, 5), st.integers(0, 9))
def test_each_scan_is_tested_once_and_training_keeps_every_room(visits, rooms, spots, scans, task, folds, seed):
    survey = survey_of(visits, rooms, spots, scans + 1)
    try:
        fold = fold_of(survey, task, folds=folds, seed=seed)
    except UserError:
        assume(visits >= folds)
        raise
    if visits > 1:
        assert fold.groupby(survey.visits()).nunique().max() == 1
    if task == "room" or spots > 1:
        assert fold.groupby(survey.rooms()).nunique().min() > 1


def test_one_visit_is_dealt_by_places_and_one_place_by_consecutive_scans():
    by_places, by_scans = survey_of(1, 3, 10, 4), survey_of(1, 3, 1, 20)
    assert fold_of(by_places, "room").groupby(by_places.spots()).nunique().max() == 1
    assert fold_of(by_scans, "room").tolist() == np.tile(np.repeat(range(5), 4), 3).tolist()
    assert all(holdouts(survey, "room")[0].optimistic for survey in (by_places, by_scans))
    assert not holdouts(survey_of(5, 3, 1, 4), "room")[0].optimistic


def test_a_room_that_one_visit_alone_saw_is_still_trained_on_for_positions():
    survey = survey_of(6, 4, 3, 2)
    survey = survey.take(survey.labels.eval("room != '3' or visit == '0'").to_numpy())
    assert fold_of(survey, "position").groupby(survey.rooms()).nunique().min() > 1


def test_identical_scans_share_a_fold():
    survey = survey_of(5, 2, 1, 4)
    rssi = survey.rssi.copy()
    rssi[::8] = rssi[0]
    assert fold_of(Survey(rssi, "abc", survey.labels), "room")[::8].nunique() == 1


def test_too_few_visits_are_refused_with_the_number_of_folds_that_works():
    with pytest.raises(UserError, match=r"split\.folds=3"):
        holdouts(survey_of(3, 2, 2, 5), "room")
    assert fold_of(survey_of(3, 2, 2, 5), "room", folds=3).nunique() == 3


def test_the_public_surveys_give_even_folds(data_folder):
    for survey, task in ((public.uci(), "room"), (public.library_small(), "point")):
        assert fold_of(survey, task).value_counts(normalize=True).between(0.19, 0.21).all()
