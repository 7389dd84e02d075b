"""The matcher's parts, each against a plain dense calculation."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from cwtloc import api
from cwtloc.datasets import simulated
from cwtloc.datasets.homes import Home
from cwtloc.errors import UserError
from cwtloc.estimators.matcher import radio_map
from cwtloc.estimators.matcher.radios import find_radios
from cwtloc.estimators.matcher.retrieval import retrieve
from cwtloc.estimators.matcher.weights import SHIPPED, Weights, choose_weights
from cwtloc.graphs import evaluate
from cwtloc.pretraining import sites
from cwtloc.survey.anchors import make_places
from cwtloc.survey.readings import Readings
from cwtloc.survey.survey import Survey
from tests.helpers import ROOT, heard, wide_table

LEFT_OUT = ROOT / "experiments" / "matcher"


def tables_of(survey, task="position"):
    places, place_of_scan = make_places(survey, task, None)
    positions, rng = places.frame.to_metres(survey.coordinates()), np.random.default_rng(0)
    return (
        radio_map.make_radio_map(survey.heard, positions, survey.visits(), place_of_scan, places, task, rng),
        places,
        place_of_scan,
    )


@settings(max_examples=16)
@given(st.integers(0, 99), st.integers(2, 50), st.integers(1, 60), st.sampled_from([0, 2]))
def test_retrieval_gives_the_distances_and_pooled_statistics_of_dense_tables(seed, points, access_points, dense_from):
    rng = np.random.default_rng(seed)
    rssi = np.round(rng.uniform(-95, -40, (3 * points + 5, access_points))).astype(np.float32)
    rssi[:, 1:][rng.random(rssi[:, 1:].shape) < 0.5] = np.nan
    rssi, asked = rssi[5:], rssi[:5]
    labels = pd.DataFrame(rng.uniform(0, 20, (points, 2)).repeat(3, axis=0), columns=["x", "y"])
    with patch.object(radio_map, "DENSE_FROM", dense_from):
        tables, _, cell_of_scan = tables_of(Survey(rssi, map(str, range(access_points)), labels))
    evidence = evaluate(retrieve, {**tables, "rssi": asked})

    own, theirs = (np.nan_to_num(each + 105) / 60 for each in (asked, rssi))
    by_cell = theirs[cell_of_scan.argsort(kind="stable")].reshape(points, 3, -1)
    scan, mean = (each / each.sum(axis=1, keepdims=True) ** 0.4 for each in (own**2, (by_cell**2).mean(axis=1)))
    to_means = cdist(scan, mean, "braycurtis")
    for row, cells in enumerate(evidence["candidates"][:, : min(points, 32)]):
        np.testing.assert_allclose(evidence["cells"][row, : len(cells), 11], to_means[row, cells], atol=2e-3)
        weights = tables["pooling"][cells].astype(float)
        rates, totals = (weights @ each.mean(axis=1)[tables["neighbours"][cells]] for each in (by_cell > 0, by_cell))
        for slot in np.flatnonzero(evidence["radios"][row, :, 0] > 0):
            # The radio is one of those that the scan heard at this strength.
            alike = np.flatnonzero(np.isclose(own[row], evidence["radios"][row, slot, 0]))
            rate, mean_strength, _ = np.moveaxis(evidence["statistics"][row, : len(cells), :, slot], -1, 0)
            gaps = np.abs(rates[..., alike] - rate[..., None]) + np.abs(
                totals[..., alike] - (rate * mean_strength)[..., None]
            )
            assert gaps.max(axis=(0, 1)).min() < 5e-3


def test_twins_are_one_radio_and_other_aps_are_not():
    home, rng = Home(np.random.default_rng(3)), np.random.default_rng(0)
    survey = home.visit(home.spots(40, rng), 1, "day", rng)
    found, often = find_radios(survey.heard), np.isfinite(survey.rssi).mean(axis=0) > 0.5
    same, truly = (each[often, None] == each[often] for each in (found, home.radio_of_ap))
    assert truly.sum() > often.sum()
    assert not (same & ~truly).any()
    assert (same.sum() - often.sum()) / (truly.sum() - often.sum()) > 0.7


def test_the_ridge_alone_beats_the_nearest_scan_between_surveyed_points(rooms):
    tables, places, _ = tables_of(rooms)
    site, rng = simulated.Site(), np.random.default_rng(1)
    positions = rng.uniform([0.5, 0.5], [22, 7], (200, 2))
    asked = site.scan(positions, rng).astype(np.float32)
    by_ridge = places.frame.from_metres(evaluate(retrieve, {**tables, "rssi": asked})["site"][:, :2])
    nearest = rooms.coordinates()[cdist(*(np.nan_to_num(each + 105) for each in (asked, rooms.rssi))).argmin(axis=1)]
    assert np.linalg.norm(by_ridge - positions, axis=1).mean() < np.linalg.norm(nearest - positions, axis=1).mean()


def test_tables_grow_with_the_readings_and_not_with_scans_times_aps():
    scans, access_points, each = 3000, 30_000, 20
    columns = (10 * np.arange(scans)[:, None] + np.arange(each)) % access_points
    dbm = np.random.default_rng(0).integers(-90, -40, scans * each)
    readings = Readings.from_entries(np.arange(scans).repeat(each), columns.ravel(), dbm, (scans, access_points))
    labels = pd.DataFrame({"x": 3.0 * (np.arange(scans) % 60), "y": 3.0 * (np.arange(scans) // 60)})
    survey = Survey(readings, (f"AP{number}" for number in range(access_points)), labels)
    locator = api.fit(survey, quick=True)
    assert len(locator.content) < scans * access_points / 7
    fix = locator.locate(heard(survey.take([1234]), 0))
    assert (fix.x, fix.y) == pytest.approx(tuple(labels.iloc[1234]), abs=3)


def labelled(rooms, kind):
    table = wide_table(rooms)
    if kind == "mixed":
        table.loc[(table["room"] == "R5") | (table.index % 3 == 0), ["x", "y"]] = np.nan
    if kind == "points":
        table["point"] = table["room"] + np.where(table["y"] > 3.75, " back", " front")
    return table.drop(columns={"rooms": ["x", "y"], "points": ["x", "y"], "positions": ["room"]}.get(kind, []))


@pytest.mark.parametrize("kind", ["rooms", "points", "positions", "both", "mixed"])
def test_quick_fits_every_kind_of_labels_into_one_valid_onnx_file(rooms, kind, tmp_path, capfd):
    table = labelled(rooms, kind)
    later = table["visit"] >= "V7"
    locator = api.fit(table[~later], tmp_path / "home.onnx", quick=True)
    metrics = api.evaluate(locator, table[later])
    assert locator.metadata.estimators == {"matcher": 1}
    assert metrics.get("room_accuracy", 1) > 0.85
    assert metrics.get("point_accuracy", 1) > 0.7
    assert metrics.get("mean_error_m", 0) < 1.9
    assert ("mean_error_m" in metrics) == ("x" in table)
    onnx.checker.check_model(tmp_path / "home.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "home.onnx")
    assert "onnxruntime" not in capfd.readouterr().err
    empty = np.full((2, len(locator.access_points)), np.nan, np.float32)
    assert all(np.isfinite(output).all() for output in session.run(None, {"rssi": empty}))


def test_answers_turn_with_the_plan_and_ignore_the_names_of_aps_and_rooms(rooms):
    rssi = rooms.rssi
    turned = replace(rooms, labels=rooms.labels.assign(x=500 - rooms.labels["y"], y=rooms.labels["x"]))
    first, second = (api.fit(each, quick=True).locate_all(rooms).guesses for each in (rooms, turned))
    assert np.hypot(500 - first["y"] - second["x"], first["x"] - second["y"]).mean() < 0.25
    renamed = Survey(
        rssi, (f"AP{99 - number}" for number in range(31)), rooms.labels.assign(room="x" + rooms.labels["room"])
    )
    assert ("x" + first["room"] == api.fit(renamed, quick=True).locate_all(renamed).guesses["room"]).mean() > 0.97


def test_stale_readings_are_left_out_on_a_walked_survey_and_kept_on_a_standing_one(rooms):
    ages = np.where(rooms.heard.columns % 4 == 0, 20, 1)
    aged = replace(rooms, heard=replace(rooms.heard, ages_s=ages))
    assert api.fit(aged, quick=True).metadata.max_age_s is None
    walked = replace(aged, labels=aged.labels.assign(x=aged.labels["x"] + np.linspace(0, 0.1, len(aged))))
    locator, scan = api.fit(walked, quick=True), heard(rooms, 0)
    stale = {name: -35 for name in locator.access_points[:5] if name not in scan}
    assert locator.locate(scan | stale, dict.fromkeys(scan, 1) | dict.fromkeys(stale, 9)) == locator.locate(scan)
    assert locator.locate(scan | stale) != locator.locate(scan)


def test_the_shipped_weights_are_small_and_credit_their_data():
    assert SHIPPED.stat().st_size < 1e6
    assert choose_weights(None, "survey").trained_on == sites.CREDITS
    assert str(ROOT).encode() not in SHIPPED.read_bytes()


@pytest.mark.parametrize(
    "site", sorted([*sites.CREDITS.keys() - {"homes", "halls"}, "library_small", "library, month 1 to 25"])
)
def test_every_public_survey_has_weights_that_never_saw_it(site):
    assert choose_weights(None, site).saw(site)
    assert not {site, site.partition("_")[0].partition(",")[0]} & set(choose_weights(str(LEFT_OUT), site).trained_on)


def test_other_files_are_not_taken_for_weights():
    with pytest.raises(UserError, match="cwtloc pretrain"):
        Weights.parse((ROOT / "tests" / "fixtures" / "model-v1.onnx").read_bytes(), "it")
