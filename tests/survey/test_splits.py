from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cwtloc import fit
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import choose_task
from cwtloc.survey.unsettled import unsettled_access_points
from tests.helpers import trained


def survey_of(**labels):
    table = pd.DataFrame(labels)
    return Survey(np.random.default_rng(0).uniform(-90, -40, (len(table), 3)), ("a", "b", "c"), table)


@pytest.fixture
def four_phones(rooms):
    devices = rooms.labels["visit"].str[1].astype(int) % 4
    part = np.where(rooms.labels["visit"] == "V8", "test", "train")
    return replace(rooms, labels=rooms.labels.assign(device=devices, part=part))


def test_a_new_device_or_half_an_hour_starts_a_visit():
    survey = survey_of(time=[0, 10, 1700, 3600, 5], device=list("aaaab"))
    assert pd.factorize(survey.visits())[0].tolist() == [0, 0, 0, 1, 2]


@pytest.mark.parametrize("task", ["room", "position"])
@pytest.mark.parametrize(("rule", "labels"), [("visit", ["visit"]), ("device", ["device"]), ("point", ["x", "y"])])
def test_groups_are_held_out_whole_for_test_and_for_validation(four_phones, task, rule, labels):
    test = SplitRule(rule).test(four_phones, task)
    side = four_phones.take(~test.mask)
    for survey, holdout in ((four_phones, test), (side, SplitRule(rule).validation(side, task))):
        groups = survey.groups(*labels)
        assert holdout.mask.any()
        assert not set(groups[holdout.mask]) & set(groups[~holdout.mask])
        assert not holdout.optimistic


def test_a_room_visited_once_gives_its_last_quarter_and_says_so():
    holdout = SplitRule().test(survey_of(room=list("aaaaaaaabbbb"), time=[*range(8, 0, -1), *range(4)]), "room")
    assert np.flatnonzero(holdout.mask).tolist() == [0, 1, 11]
    assert holdout.optimistic


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("1234"), st.integers(0, 25)), min_size=1, max_size=60),
    st.sampled_from(["visit", "random"]),
)
def test_every_room_stays_in_training_and_identical_scans_stay_together(scans, rule):
    rooms, visits, readings = zip(*scans, strict=True)
    survey = Survey(-50.0 - np.array(readings)[:, None], ("a",), pd.DataFrame({"room": rooms, "visit": visits}))
    held = SplitRule(rule).validation(survey, "room").mask
    assert set(np.array(rooms)[~held]) == set(rooms)
    assert not set(np.array(readings)[held]) & set(np.array(readings)[~held])


@pytest.mark.parametrize("split", ["auto", "official", "visit", "device", "point", "random"])
@pytest.mark.parametrize("method", [("features=psd", "model=ann", "ap_order=similarity"), ("experiment=recommended",)])
def test_nothing_fitted_depends_on_the_test_scans(four_phones, split, method):
    survey = replace(
        four_phones,
        rssi=np.c_[four_phones.rssi, np.full(225, np.nan)],
        access_points=(*four_phones.access_points, "new"),
    )
    first, side, test = trained(survey, f"split={split}", *method)
    rssi = survey.rssi.copy()
    rssi[test.labels["scan"]] = np.random.default_rng(0).uniform(-90, -30, test.rssi.shape)
    second, _, _ = trained(replace(survey, rssi=rssi), f"split={split}", *method)

    assert first.model.site.access_points == second.model.site.access_points
    for name, fitted in first.model.estimators.items():
        np.testing.assert_equal(fitted.state(), second.model.estimators[name].state())
    assert (first.model.fusion, first.model.calibration) == (second.model.fusion, second.model.calibration)
    np.testing.assert_array_equal(first.examples.survey.rssi, second.examples.survey.rssi)
    assert not set(test.labels["scan"]) & {*first.examples.survey.labels["scan"], *side.validation.labels["scan"]}


def test_the_leaky_split_does_train_on_twins_of_test_scans(rooms):
    fitted, _, test = trained(rooms, "split=leaky", "task=room")
    assert set(test.labels["scan"]) & set(fitted.examples.survey.labels["scan"])
    assert test.labels["is_copy"].any()


def test_aps_that_mark_a_resurvey_are_found():
    """Room 0 is surveyed again, after `new` was switched on and `old` off. Room 1 is not."""
    places, visits = np.repeat([0, 1, 0], 20), np.repeat(["first", "first", "second"], 20)
    later = visits == "second"
    readings = {
        "steady": np.full(60, -50),
        "local": np.where(places == 1, -60, np.nan),
        "new": np.where(later, -60, np.nan),
        "old": np.where(later, np.nan, -60),
    }
    survey = Survey(np.column_stack(list(readings.values())), tuple(readings), pd.DataFrame({"visit": visits}))
    assert unsettled_access_points(survey, places) == ["new", "old"]
    for days, expected in ((1, []), (60, ["new", "old"])):  # at first it may just be another phone
        labels = survey.labels.assign(device=visits, time=1.7e9 + later * days * 86_400)
        assert unsettled_access_points(replace(survey, labels=labels), places) == expected


def test_aps_stay_if_every_place_was_visited_since_or_if_few_scans_missed_them():
    places, later = np.tile(np.arange(20).repeat(6), 2), np.arange(240) >= 120
    rssi = np.column_stack([np.full((240, 3), -50), np.where(later, np.nan, -60)])
    survey = Survey(rssi, "abcd", pd.DataFrame({"visit": later}))
    assert unsettled_access_points(survey, places) == []
    assert unsettled_access_points(survey.take(slice(180)), places[:180]) == ["d"]
    passing = ~later | (np.arange(240) % 6 < 2) & (places < 10)
    assert unsettled_access_points(survey.take(passing), places[passing]) == []


def test_a_few_positions_all_stay_in_training():
    survey = survey_of(x=np.repeat([0.0, 5.0], 10), y=0.0)
    held = SplitRule().validation(survey, "position").mask
    assert set(survey.labels["x"][held]) == set(survey.labels["x"][~held]) == {0, 5}


def test_the_only_visit_with_coordinates_is_not_held_out_whole():
    x = np.r_[np.full(80, np.nan), np.arange(20.0)]
    survey = survey_of(x=x, y=x, room=list("ab") * 50, visit=np.repeat(["1", "2"], [80, 20]))
    assert survey.take(~SplitRule().validation(survey, "position").mask).has("x")


def test_points_in_some_rooms_only_do_not_displace_the_other_rooms():
    assert choose_task(survey_of(room=list("aabb"), point=[None, None, "1", "2"])) == "room"


def test_a_second_phone_in_one_room_is_not_the_whole_estimate():
    rooms = np.r_[np.repeat(list("abcde"), 25), ["a"] * 21]
    rng = np.random.default_rng(0)
    labels = pd.DataFrame(
        {"room": rooms, "x": 9 * rng.random(146), "y": 9 * rng.random(146), "time": 1.8e9 + 3 * np.arange(146)}
    )
    survey = Survey(rng.normal(-60, 5, (146, 4)), "wxyz", labels.assign(device=["first"] * 125 + ["second"] * 21))
    estimate = fit(survey, quick=True).metadata.estimate
    assert set(estimate.room_recall) == set("abcde")
