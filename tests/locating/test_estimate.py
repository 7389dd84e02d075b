"""`fit`'s folds and the estimate that they give, on simulated surveys."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cwtloc import evaluate, fit
from cwtloc.datasets import simulated
from cwtloc.locating.evaluation.intervals import mean_interval, share_interval
from cwtloc.locating.fitting.calibration import USUAL_SCALE, radius_scale
from cwtloc.locating.fitting.folds import make_folds
from cwtloc.survey.survey import Survey
from tests.house import MOVED, ROOMS, ROUTERS, visit


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 3), st.integers(2, 12)), min_size=1, max_size=30),
    st.sampled_from(["room", "position"]),
    st.sampled_from(["all", "one"]),
    st.booleans(),
)
def test_every_room_is_tested_and_no_scan_on_itself(stays, task, how, walked):
    """A stay is a room, a visit and a number of scans."""
    rooms, visits = (np.repeat(each, [stay[2] for stay in stays]) for each in list(zip(*stays, strict=True))[:2])
    number = np.arange(len(rooms))
    labels = pd.DataFrame({"room": rooms, "visit": visits, "time": 5.0 * number, "scan": number})
    labels = labels.assign(x=5 * rooms + walked * number / 1000, y=0.0) if task == "position" else labels
    survey = Survey(-30 - number[:, None] / 10, ["ap"], labels)
    tested = []
    for train, test in make_folds(survey, task, how, np.random.default_rng(0)):
        named = test.labels.reindex(columns=["room"])["room"].dropna()
        assert set(train.labels["scan"]).isdisjoint(test.labels["scan"])
        assert set(named) <= set(train.labels["room"])
        tested += list(named)
    assert set(tested) == set(survey.labels["room"])


def test_visits_stay_whole_and_a_room_of_one_visit_is_cut_by_time():
    table = pd.concat([visit(0), visit(1, rooms=["den", "hall", "study"])])
    estimate = fit(table).metadata.estimate
    assert estimate.how == "5 folds of whole visits; where there were too few, of consecutive scans of one place"
    assert (estimate.optimistic, estimate.scans, set(estimate.room_recall)) == (True, len(table), set(ROOMS))
    twice = fit([visit(0), visit(1)]).metadata.estimate
    assert (twice.how, twice.optimistic) == ("2 folds of whole visits", False)
    briefly = fit([visit(0), visit(1, each=5)]).metadata.estimate
    assert (briefly.how, briefly.optimistic, briefly.scans) == ("one fold of whole visits", False, 30)


def test_fit_and_describe_give_each_room_the_mean_and_an_interval(cwtloc):
    table = pd.concat([visit(0), visit(1), visit(2, rooms=["den"], each=100)])
    table["room"] = table["room"].mask((table["room"] == "shed") & (table.index % 2 == 0), "twin")
    table.to_csv("survey.csv", index=False)
    out = cwtloc("fit", "survey.csv", "-o", "home.onnx").out
    estimate = json.loads(cwtloc("describe", "home.onnx", "--json").out)["estimate"]
    metrics, (low, high) = estimate["metrics"], estimate["intervals"]["mean_room_accuracy"]
    assert metrics["mean_room_accuracy"] == pytest.approx(np.mean([room["recall"] for room in estimate["rooms"]]))
    assert low < metrics["mean_room_accuracy"] < min(high, metrics["room_accuracy"])
    for text in (out, cwtloc("describe", "home.onnx").out):
        assert f"Mean over rooms {metrics['mean_room_accuracy']:.1%} ({low:.1%} to {high:.1%})" in text
        assert re.search(r"twin +\d+ +\d+% +shed: \d+%", text)
        assert all(re.search(rf"\n  {room} ", text) for room in ROOMS)
    assert "rougher" not in out
    assert "rougher" in cwtloc("fit", "survey.csv", "-o", "home.onnx", "--quick").out


def test_on_a_grid_surveyed_once_the_estimate_is_near_the_error_between_its_points():
    site, rng = simulated.Site(), np.random.default_rng(0)

    def scans(positions):
        return Survey(site.scan(positions, rng), site.access_points, pd.DataFrame(positions, columns=["x", "y"]))

    locator = fit(scans(np.mgrid[1:22:2.5, 1:7:2.5].reshape(2, -1).T.repeat(8, axis=0)))
    metrics, estimate = evaluate(locator, scans(rng.uniform(1, [21, 6], (400, 2)))), locator.metadata.estimate
    assert estimate.metrics["mean_error_m"] == pytest.approx(metrics["mean_error_m"], rel=0.25)
    assert 0.83 <= metrics["radius_coverage"] <= 0.97


def test_the_radius_moves_both_ways_and_further_with_more_groups():
    def scale(ratio, groups):
        return radius_scale(pd.Series(np.linspace(0, ratio / 0.9, 101)), pd.Series(np.ones(101)), groups)

    assert 0.5 < scale(0.5, 200) < scale(0.5, 5) < USUAL_SCALE < scale(2, 5) < scale(2, 200) < 2


def test_intervals_of_independent_scans_are_the_textbooks_and_groups_widen_them():
    rng, each, ones = np.random.default_rng(0), pd.Series(range(400)), pd.Series(np.ones(400))
    errors, right = pd.Series(rng.exponential(2, 400)), pd.Series(rng.random(400) < 0.8).astype(float)
    assert mean_interval(errors, ones, each) == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval())
    for values in (right, ones):
        wilson = stats.binomtest(int(values.sum()), 400).proportion_ci(method="wilson")
        assert share_interval(values, ones, each) == pytest.approx(wilson, abs=1e-3)
    assert np.ptp(share_interval(right[each // 10 * 10].set_axis(each), ones, each // 10)) > 0.2
    assert mean_interval(errors, ones, ones) is None


def test_one_room_tells_here_from_elsewhere():
    locator = fit([visit(day, rooms=["den"]) for day in (0, 1)])
    later = visit(9, rooms=["den", "study", "shed", "bath"])
    scans = [row.dropna().to_dict() for _, row in later.filter(like=" ").iterrows()]
    is_here = pd.Series([fix.room == "den" for fix in locator.locate_each(scans)]).groupby(later["room"]).mean()
    assert is_here.pop("den") > 0.9
    assert is_here.max() < 0.1
    assert evaluate(locator, later)["unsurveyed_unknown_rate"] > 0.9
    assert fit(visit(0, rooms=["den"]).assign(x=1, y=2), quick=True).places.fields == ["room"]


@pytest.mark.parametrize("routers", [MOVED, ROUTERS | {"den": ROUTERS["study"], "study": ROUTERS["den"]}])
def test_after_a_router_moves_wrong_rooms_are_seldom_confident(routers):
    locator, later = fit([visit(0), visit(1)]), visit(9, routers)
    scans = [row.dropna().to_dict() for _, row in later.filter(like=" ").iterrows()]
    wrong = [fix for fix, room in zip(locator.locate_each(scans), later["room"], strict=True) if fix.room != room]
    assert len(wrong) > 20
    assert np.mean([fix.confidence >= 0.8 for fix in wrong]) < 0.1
