"""What `evaluate` says of each room, in a simulated house."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from cwtloc import evaluate, fit, read
from cwtloc.report.floors import Plan
from tests.house import ROOMS, visit


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("house") / "home.onnx"
    fit([visit(0), visit(1)], path)
    return path


def evaluated(cwtloc, model, table, *options):
    table.to_csv("later.csv", index=False)
    return cwtloc("evaluate", model, "later.csv", *options)


def test_every_one_of_many_rooms_is_in_the_text_the_json_and_the_page(cwtloc):
    def cut(table):
        return table.assign(room=table["room"] + " <" + (table.index % 7).astype(str))

    fit(cut(visit(0, each=35)), "many.onnx", quick=True)
    later = cut(visit(9))
    out = evaluated(cwtloc, "many.onnx", later, "--report", "page.html").out
    metrics, page = (
        json.loads(evaluated(cwtloc, "many.onnx", later, "--json").out),
        Path("page.html").read_text("utf-8"),
    )
    answers = read("later.csv").labels.join(
        pd.read_csv(io.StringIO(cwtloc("predict", "many.onnx", "later.csv").out))[["room"]].add_prefix("said ")
    )
    recall = (answers["room"] == answers["said room"]).groupby(answers["room"]).mean()
    assert {room["room"]: room["recall"] for room in metrics["rooms"]} == pytest.approx(recall.to_dict())
    assert (len(recall), metrics["mean_room_accuracy"]) == (42, pytest.approx(recall.mean()))
    for room in metrics["rooms"]:
        assert room["recall"] + sum(room["taken_for"].values()) == pytest.approx(1)
        assert re.search(rf"^{room['room']} +{room['scans']} +{room['recall']:.0%}", out, re.MULTILINE)
        assert f"<th>{room['room'].replace('<', '&lt;')}</th>" in page
    assert "most confused of 42 rooms" in page


def test_rooms_without_a_test_scan_are_named_and_the_page_has_the_caveats(cwtloc, model):
    later = visit(9, rooms=["den", "hall"])
    later.loc[25:, "room"] = None
    out = evaluated(cwtloc, model, later, "--report", "page.html").out
    assert "Nothing stands out" not in out
    assert "Test the 5 rooms that these scans say nothing of: bath, hall, loft, shed, study." in out
    assert "Not scored, for lack of a label: 25 of 50 scans." in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 9)])
def test_the_fitted_scans_are_recognised_in_any_order(cwtloc, model, rows):
    output = evaluated(cwtloc, model, visit(1)[rows].iloc[::-1, ::-1])
    assert "100% of these scans were in the model's survey" in output.err
    assert "Nothing stands out" not in output.out
    assert "model's survey" not in evaluated(cwtloc, model, visit(9)).err


def test_a_rooms_name_is_the_same_in_any_case(model, caplog):
    later = visit(9)
    assert evaluate(model, later.assign(room=later["room"].str.title())) == evaluate(model, later)
    assert fit([visit(0), later.assign(room=later["room"].str.upper())], quick=True).rooms == sorted(ROOMS)
    assert "read 'DEN' as 'den'" in caplog.text


def test_a_room_where_nothing_is_heard_is_no_confusion(cwtloc, model):
    later = visit(9)
    for silent in ("shed", "den"):
        table = later.copy()
        table.loc[table["room"] == silent, table.columns[2:]] = np.nan
        out = evaluated(cwtloc, model, table).out
        assert re.search(rf"{silent} +25 +0% +\(unknown\): 100%", out)
        assert f"Add an access point near {silent}" in out


def test_a_name_on_two_floors_always_has_its_floor(cwtloc):
    def floors(table, names):
        return table.assign(floor=table["room"].isin(["loft", "bath", "shed"]) + 1).replace({"room": names})

    fit(floors(visit(0), {"loft": "den"}), "floors.onnx", quick=True)
    out = evaluated(cwtloc, "floors.onnx", floors(visit(9), {"loft": "den", "bath": "hall"})).out
    assert "Survey what the model lacks: hall (floor 2)." in out
    assert not re.search(r"\b(den|hall)\b(?! \(floor [12]\))", out)


def test_a_room_of_repeats_is_told_why_it_needs_more(cwtloc):
    pd.concat([visit(0, rooms=["den"], each=10)] * 18).drop(columns="time").to_csv("survey.csv", index=False)
    assert re.search(r"180 .*10 more scans \(it has only 10 different\)", cwtloc("inspect", "survey.csv").out)


@pytest.mark.parametrize(
    ("corner", "size", "degrees", "unit"),
    [((5e5, 4.8e6), 40, False, 1), ((0, 0), 900, False, 0.01), ((11, 48), 4e-4, True, 1)],
)
def test_a_maps_axes_show_the_surveys_own_coordinates(corner, size, degrees, unit):
    coordinates = np.array([corner, np.add(corner, size)])
    plan, axis = Plan.of(coordinates, degrees, unit, None), Figure().subplots()
    axis.plot(*plan.frame.to_metres(coordinates).T)
    plan.mark_axes(axis)
    shown = np.array([[float(own.get_ticklabels()[0].get_text()) for own in (axis.xaxis, axis.yaxis)]])
    np.testing.assert_allclose(plan.frame.to_metres(shown)[0], [axis.get_xticks()[0], axis.get_yticks()[0]], atol=0.01)
