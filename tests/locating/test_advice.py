"""What `inspect` and `evaluate` advise and show."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cwtloc import read
from cwtloc.locating.evaluation.advice import model_advice
from cwtloc.locating.evaluation.evaluation import Evaluation
from cwtloc.survey import health
from cwtloc.survey.advice import survey_advice
from cwtloc.survey.survey import Survey
from tests.helpers import MODEL, wide_table


def grid(unit=1, hole=None, aps=8):
    """A simulated 20 × 10 m floor with a scan each metre."""
    x, y = (axis.ravel() for axis in np.mgrid[:21, :11])
    kept = np.hypot(x - hole[0], y - hole[1]) > 3 if hole else np.ones(len(x), bool)
    readings = {f"AP{n}": (-40 - 2 * np.hypot(x - 3 * n, y - n)).round() for n in range(aps)}
    return pd.DataFrame({"x": x * unit, "y": y * unit, "floor": 2, **readings})[kept]


@pytest.mark.parametrize(("unit", "name"), [(1, "m"), (100, "cm")])
def test_a_hole_is_where_to_scan(unit, name):
    advice = survey_advice(read(grid(unit, hole=(14, 5)), unit=name))
    assert advice.spots.loc[0, ["x", "y"]].tolist() == pytest.approx([14 * unit, 5 * unit], abs=unit)
    assert re.search(r"1\. x [\d.]+, y [\d.]+, floor 2: [23]\.\d m from any scan", "".join(advice.steps))


@pytest.mark.parametrize("rows", [slice(None), slice(11), slice(1), slice(None, None, 115)])
def test_any_survey_with_coordinates_is_told_where_to_scan(rows):
    assert len(survey_advice(read(grid()[rows])).spots)


@pytest.mark.parametrize("aps", [3, 8])
def test_too_few_access_points(cwtloc, aps):
    grid(aps=aps)[::7].to_csv("survey.csv", index=False)
    for command in ("inspect survey.csv", "fit survey.csv -o m.onnx --quick", "evaluate m.onnx survey.csv"):
        assert ("too few access points" in cwtloc(*command.split()).out) == (aps == 3)


def test_the_worst_errors_are_where_to_scan(locator):
    survey = read(grid())
    errors_m = np.where(np.hypot(*(survey.coordinates() - [5, 7]).T) < 2, 9.0, 1.0)
    errors_m[-1] = 20  # one wild scan counts for less than a bad corner
    spots = model_advice(Evaluation(survey, locator.places, pd.DataFrame({"error_m": errors_m}), {})).spots
    assert spots[["x", "y"]].to_numpy().tolist() == [[5, 7], [20, 10]]


def test_weak_and_unsurveyed_rooms_are_named(cwtloc, rooms):
    table = wide_table(rooms).drop(columns=["x", "y", "point"], errors="ignore")[::5]
    first, second, third = sorted(set(table["room"]))[:3]
    table.assign(room=table["room"].replace({second: first, third: "porch"})).to_csv("later.csv", index=False)
    advice = cwtloc("evaluate", MODEL, "later.csv").out.partition("What to do next")[2]
    assert "Survey what the model lacks: porch." in advice
    assert re.search(rf"{first} \([45]\d% right, most often taken for {second}\)", advice)


@pytest.mark.parametrize(
    ("dropped", "titles"),
    [
        ([], ["Errors on the plan", "Distribution of errors", "Confusion between", "Coverage", "Strong access points"]),
        (["x", "y"], ["Confusion between", "Different scans in each room", "Strong access points, by room"]),
    ],
)
def test_pages(cwtloc, rooms, dropped, titles):
    table = wide_table(rooms)[::12].drop(columns=dropped)
    table.assign(device="<script>$a$").to_csv("survey.csv", index=False)
    cwtloc("evaluate", MODEL, "survey.csv", "--report", "pages/model.html")
    cwtloc("inspect", "survey.csv", "--report", "pages/survey.html")
    assert sorted(path.name for path in Path("pages").iterdir()) == ["model.html", "survey.html"]
    assert {path.stat().st_mode & 0o777 for path in Path("pages").iterdir()} == {0o600}  # they name APs and rooms
    for name, wanted in (("model", titles), ("survey", titles[-2:])):
        page = Path(f"pages/{name}.html").read_text("utf-8")
        shown = re.findall(r'<img .*?alt="(.*?)"', page)
        assert [title for title in wanted if not any(each.startswith(title) for each in shown)] == []
        assert re.findall(r"<h2.*?>(.*?)</h2>", page)[-1] == "What to do next"
        assert "<script>" not in page


def test_a_page_never_replaces_a_survey(refused):
    Path("a.csv").write_text("AP1\n-50\n")
    assert "report.html" in refused("inspect", "--report", "a.csv", "a.csv")
    assert Path("a.csv").read_text() == "AP1\n-50\n"


def test_counts_agree_with_their_nouns(cwtloc):
    Path("one.csv").write_text("room,x,y,AP1,ble1\nden,1,2,-50,-60\nroom,x,y,AP1,ble1\n")
    out = cwtloc("inspect", "one.csv", "--report", "one.html").out
    assert "1 scan in 1 visit" in out
    assert not re.search(r"\b1 (\w+ )?(scan|point|visit|column|row|repeat|reading)s", out)


def test_a_second_phone_on_the_same_day_is_no_second_day():
    def needs(later_s):
        labels = pd.DataFrame(
            {"room": "den", "device": ["a"] * 20 + ["b"], "time": 1.8e9 + np.r_[np.arange(20), later_s]}
        )
        return health.room_counts(Survey(-30.0 - np.arange(21)[:, None], ["ap"], labels))[0].need

    assert (needs(400), needs(86_400)) == ("a visit on another day", "")
