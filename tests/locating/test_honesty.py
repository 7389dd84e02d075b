"""Whether `confidence`, `radius_m` and `fit`'s estimate mean what they say, on simulated sites and on real ones."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cwtloc import api
from cwtloc.datasets import simulated
from cwtloc.datasets.hard_cases import CASES
from cwtloc.holdout import choices
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.evaluation.scores import score
from cwtloc.survey.survey import Survey, merge
from tests.helpers import ROOT, all_metrics, trained, wide_table

SITE = simulated.Site()
BOTH_WAYS = pytest.mark.parametrize(
    "how", [{"quick": True}, {"overrides": ["training.max_steps=150"]}], ids=["quick", "full"]
)


def visit(positions, scans=1, seed=0, **labels):
    positions = np.repeat(np.array(positions, float), scans, axis=0)
    rooms = [f"R{int(x // simulated.ROOM_WIDTH_M) + 1}" for x in positions[:, 0]]
    table = pd.DataFrame({"x": positions[:, 0], "y": positions[:, 1], "room": rooms, "visit": seed, **labels})
    return Survey(SITE.scan(positions, np.random.default_rng(seed)), SITE.access_points, table)


def anywhere(scans, rooms=range(5), seed=9):
    rng = np.random.default_rng(seed)
    x = simulated.ROOM_WIDTH_M * (rng.choice(rooms, scans) + rng.uniform(0.1, 0.9, scans))
    return visit(np.column_stack([x, rng.uniform(0.5, 7, scans)]), seed=seed)


def rooms_only(survey):
    return replace(survey, labels=survey.labels.drop(columns=["x", "y"]))


SIX_POINTS = [(2, 2), (2, 6), (7, 4), (11, 3), (16, 5), (20, 3)]


@pytest.mark.parametrize("visits", [1, 3])
@pytest.mark.parametrize(
    "overrides", [["experiment=matcher"], ["training.max_steps=150"], ["~matcher", "training.max_steps=150"]], ids=str
)
def test_after_a_survey_of_six_points_the_radius_holds_all_over_the_rooms(visits, overrides):
    locator = api.fit(merge([visit(SIX_POINTS, 10, seed) for seed in range(visits)]), overrides=overrides)
    metrics = api.evaluate(locator, anywhere(300))
    assert metrics["radius_coverage"] >= 0.8
    assert metrics["mean_radius_m"] < 3 * metrics["mean_error_m"] or "~matcher" in overrides
    assert locator.metadata.estimate.on_surveyed_points or (visits, overrides) == (1, ["experiment=matcher"])


@BOTH_WAYS
def test_a_room_that_was_never_surveyed_gets_no_confident_answer_while_the_others_do(how):
    locator = api.fit(rooms_only(merge([anywhere(100, range(4), seed) for seed in (0, 1)])), **how)
    inside, outside = (locator.locate_all(anywhere(100, rooms)).answers() for rooms in (range(4), [4]))
    assert (outside["confidence"] >= 0.8).mean() <= 0.2
    assert (inside["confidence"] >= 0.8).mean() >= 0.6
    assert (inside["status"] == "ok").all()


def test_points_without_coordinates_are_doubted_as_rooms_are():
    survey, outside = rooms_only(merge([anywhere(100, range(4), seed) for seed in (0, 1)])), anywhere(100, [4])
    points = replace(survey, labels=survey.labels.rename(columns={"room": "point"}))
    as_rooms, as_points = (api.fit(each, quick=True).locate_all(outside).guesses for each in (survey, points))
    np.testing.assert_allclose(as_points["confidence"], as_rooms["confidence"], atol=1e-5)


def test_a_room_without_a_floor_is_named_and_is_right_by_its_name(caplog):
    survey, later = (
        replace(each, labels=each.labels.assign(floor="1")) for each in (anywhere(200, seed=0), anywhere(50, [4]))
    )
    survey.labels.loc[survey.labels["room"] == "R5", "floor"] = None
    assert api.evaluate(api.fit(survey, quick=True), later)["room_accuracy"] > 0.85
    assert "No scan gives a floor in R5" in caplog.text


def test_the_same_x_and_y_on_another_floor_is_another_point():
    points = [(x, y) for x in (2, 7, 11) for y in (2, 5.5)]
    survey = merge([visit(points, 10, seed, floor=str(seed), visit=0) for seed in (0, 1)])
    for overrides in ([], ["experiment=matcher", "cross_validation=null"]):
        assert not api.fit(survey, overrides=overrides).metadata.estimate.on_surveyed_points


def test_the_same_routers_among_new_neighbours_get_no_confident_answer_but_among_old_ones_do(rooms):
    locator, later = api.fit(rooms_only(rooms), quick=True), anywhere(100)
    own = np.fmax.reduce(rooms.rssi) >= -55

    def sure_share(kept):
        names = [name if keep else f"new {name}" for name, keep in zip(later.access_points, kept, strict=True)]
        return (locator.locate_all(replace(later, access_points=names)).answers()["confidence"] >= 0.8).mean()

    assert sure_share(own) <= 0.05
    assert sure_share(own | (np.arange(31) % 2 == 0)) > 0.4


def test_an_upstairs_leaves_the_answers_downstairs_as_sure_as_they_were():
    points = [(x, y) for x in (2, 7, 11) for y in (2, 5.5)]
    down = merge([visit(points, 10, seed, floor="0") for seed in (0, 1)])
    up = replace(
        visit(points, 10, 2, floor="1"), rssi=simulated.Site(1).scan(np.repeat(points, 10, 0), np.random.default_rng(2))
    )
    later = anywhere(100, range(3))
    alone, both = (api.fit(each, quick=True).locate_all(later).answers() for each in (down, merge([down, up])))
    assert both["confidence"].mean() == pytest.approx(alone["confidence"].mean(), abs=0.1)
    assert both["radius_m"].mean() == pytest.approx(alone["radius_m"].mean(), rel=0.35)


def test_validation_never_takes_a_whole_room_from_training():
    points = [(x, y) for x in (2, 7, 11, 16) for y in (1, 3, 6)]
    survey = merge([visit(points[:9], 10, 0), visit(points, 10, 1), visit(points[:9], 10, 2)])
    for seed in range(6):
        side = trained(
            replace(survey, labels=survey.labels.assign(part="train")), f"split.seed={seed}", "experiment=matcher"
        )[1]
        assert set(side.train.labels["room"]) == set(side.everything.labels["room"])


def test_a_few_scans_from_another_phone_are_not_the_whole_estimate():
    days = [anywhere(100, range(4), seed) for seed in (0, 1)]
    estimate = api.fit(rooms_only(merge([*days, anywhere(6, [0], seed=2)])), quick=True).metadata.estimate
    assert set(estimate.room_recall) == {"R1", "R2", "R3", "R4"}


def test_the_estimate_names_the_rooms_that_it_did_not_test(cwtloc):
    survey = merge([anywhere(60, range(3), 0), anywhere(60, range(3), 1), anywhere(1, [4], 2)])
    wide_table(rooms_only(survey)).to_csv("survey.csv", index=False)
    assert re.search(r"Not tested.*: R5\.", cwtloc("fit", "survey.csv", "-o", "home.onnx", "--quick").out)


def test_a_room_whose_held_out_scans_were_thinned_away_is_untested():
    survey = rooms_only(merge([anywhere(60, seed=seed) for seed in (0, 1)]))
    estimate = api.fit(
        survey, overrides=["experiment=matcher", "cross_validation=null", "decode.max_validation_scans=2"]
    ).metadata.estimate
    assert len(estimate.untested) >= 3
    assert sorted([*estimate.untested, *estimate.room_recall]) == ["R1", "R2", "R3", "R4", "R5"]


def test_no_scan_of_the_estimate_is_scored_by_a_calibration_that_saw_it(monkeypatch):
    seen, original = [], choices.calibrate

    def marking(model, method, held_out):
        seen.append(held_out.truth.position_m[:, 0])
        calibrated = original(model, method, held_out)
        return replace(
            calibrated, calibration=calibrated.calibration.with_(radius_scale=1, radius_offset_m=1000 * len(seen))
        )

    monkeypatch.setattr(choices, "calibrate", marking)
    fitted = trained(
        merge([anywhere(80, seed=seed) for seed in range(6)]),
        "experiment=matcher",
        "cross_validation=null",
        "refit=false",
    )[0]
    table = fitted.held_out.predictions
    x = fitted.model.site.places.frame.to_metres(table[["true_x", "true_y"]].to_numpy())[:, 0].astype(np.float32)
    assert set(table["radius_m"] // 1000) == {1, 2}
    for number, calibrating in enumerate(seen, start=1):
        assert len(calibrating)
        assert not np.isin(x[table["radius_m"] // 1000 == number], calibrating).any()


def test_a_position_on_a_single_floor_is_never_certain_and_less_so_far_from_the_survey():
    survey = anywhere(150, [0])
    locator = api.fit(replace(survey, labels=survey.labels.drop(columns="room")), quick=True)
    near, far = (locator.locate_all(anywhere(50, [room], 3)).guesses["confidence"] for room in (0, 4))
    assert near.max() <= 0.9
    assert far.mean() < near.mean() - 0.2


def test_a_wrong_answer_in_a_room_without_coordinates_counts_as_a_blind_guess():
    truth = pd.DataFrame({"room": "hall", "x": [0.0, 0, 10, 10], "y": 0.0})
    answers = pd.DataFrame({"room": ["hall", "loft", "loft", "loft"], "x": [1, *[np.nan] * 3], "y": [0, *[np.nan] * 3]})
    table = prediction_table(
        Survey(np.zeros((4, 0)), (), truth), answers.assign(confidence=1, radius_m=answers["x"] * 2)
    )
    metrics = score(table)
    assert (metrics["mean_error_m"], metrics["radius_coverage"], metrics["unplaced_rate"]) == (4, 1, 0.75)


def real_results(cwtloc, case):
    draws = ",".join(f"{case}/{draw}" for draw in range(CASES[case].draws))
    weights = f"matcher.weights='{ROOT / 'experiments' / 'matcher'}'"
    cwtloc("train", "-m", "experiment=matcher", weights, "data=case", f"data.case={draws}", "logger=csv")
    return pd.DataFrame(all_metrics("runs")).mean()


@pytest.mark.parametrize("case", ["six_robot", "other_phone", "month_13"])
def test_the_radius_holds_on_real_sites_that_the_weights_never_saw(cwtloc, data_folder, case):
    results = real_results(cwtloc, case)
    assert 0.83 <= results["radius_coverage"] <= 0.97
    assert results["unknown_rate"] < 0.005
    assert not results["optimistic"]


def test_real_rooms_that_were_left_out_are_seldom_answered_with_confidence(cwtloc, data_folder):
    results = real_results(cwtloc, "rooms_out_uci")
    assert results["unsurveyed_sure_rate"] <= 0.2
    assert results["surveyed_sure_rate"] >= 0.7
    assert results["room_accuracy"] == pytest.approx(0.75 * results["surveyed_room_accuracy"])
    assert "in 4 draws" in cwtloc("report", "runs").out + Path("runs/report.html").read_text("utf-8")
