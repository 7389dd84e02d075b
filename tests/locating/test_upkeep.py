"""Keeping a survey current, in a simulated house."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cwtloc import evaluate, fit, read
from cwtloc.datasets.upkeep_cases import upkeep_case
from cwtloc.locating.upkeep.recent import keep_up
from cwtloc.locating.upkeep.resurvey import settled
from cwtloc.locating.upkeep.runs import for_run
from cwtloc.survey.survey import merge
from tests.house import MOVED, ROUTERS, visit


def unlabelled(*tables):
    return pd.concat(tables).drop(columns="room")


@pytest.fixture(scope="module")
def survey():
    return read([visit(0), visit(1)])


def changes_after(survey, *tables):
    return keep_up(survey, "room", [read(unlabelled(*tables))])[1][0]


def test_a_moved_router_is_named_and_relearnt_and_no_file_changes(cwtloc):
    pd.concat([visit(0), visit(1)]).to_csv("survey.csv", index=False)
    unlabelled(visit(8, MOVED)).to_csv("day.csv", index=False)
    visit(9, MOVED).to_csv("later.csv", index=False)
    before, right = Path("survey.csv").read_bytes(), []
    for recent in ([], ["--recent", "day.csv"]):
        out = cwtloc("fit", "survey.csv", "-o", "model.onnx", "--quick", *recent).out
        right.append(json.loads(cwtloc("evaluate", "model.onnx", "later.csv", "--json").out)["room_accuracy"])
    assert "Moved: den 2g, den 5g, which was strongest in den and is now learnt as strongest in shed." in out
    assert "This is optimistic" in out
    assert right[0] < 0.8 < 0.9 < right[1]
    assert Path("survey.csv").read_bytes() == before


def test_two_routers_that_swapped_places_among_scans_mostly_from_the_sofa(survey):
    swapped = ROUTERS | {"den": ROUTERS["study"], "study": ROUTERS["den"]}
    changes = changes_after(survey, visit(7, swapped, ["hall"], 300), visit(8, swapped, each=12))
    assert sorted(each.partition(" ")[0] for each in changes.moved) == ["den", "study"]


def test_a_replaced_router_inherits_the_surveys_own_readings(survey):
    replaced = {"new" if name == "den" else name: position for name, position in ROUTERS.items()}
    kept, (changes,) = keep_up(survey, "room", [read(unlabelled(visit(8, replaced)))])
    assert (changes.gone, sorted(changes.learnt)) == (["den 2g", "den 5g"], ["new 2g", "new 5g"])
    assert np.abs(kept.readings(["new 2g"]) - survey.readings(["den 2g"])).mean() < 4
    pd.testing.assert_frame_equal(kept.labels, survey.labels)


def test_a_router_that_makes_up_for_lost_ones_is_learnt_from_all_over_and_not_from_one_room(survey):
    others = {"study": ROUTERS["study"], "new": 2 + 8j}
    kept = keep_up(survey, "room", [read(unlabelled(visit(8, others)))])[0]
    learnt = pd.Series(kept.readings(["new 2g"])[:, 0]).groupby(kept.labels["room"]).mean()
    np.testing.assert_allclose(learnt, visit(9, others).groupby("room")["new 2g"].mean(), atol=5)
    changes = changes_after(survey, visit(8, others, ["hall"], 200))
    assert (changes.learnt, changes.waiting) == ([], ["new 2g", "new 5g"])
    assert "shed" in changes.to_survey
    assert changes_after(survey, visit(8, ROUTERS | others)).unneeded == ["new 2g", "new 5g"]


def test_a_rooms_own_router_is_kept_after_a_single_round():
    table = visit(0, rooms=["den", "study", "loft"], each=60)
    table.loc[30:59, ["room", "own"]] = "nook", -52.0
    for visits in ("one", table["room"]):
        locator = fit(table.assign(visit=visits))
        assert "own" in locator.access_points
        assert locator.metadata.estimate.room_recall["nook"] > 0.9


def test_there_is_no_all_clear_where_a_change_cannot_be_named(survey):
    assert "may go unnoticed" in " ".join(changes_after(survey, visit(8, MOVED, ["den"], 60)).lines())
    few = ["room", "time", "den 2g", "study 2g", "bath 2g"]
    assert "may go unnoticed" in " ".join(changes_after(read(visit(0)[few]), visit(8)[few]).lines())
    assert "No change was found" in changes_after(survey, visit(8, gain=-8)).lines()[1]


def with_hotspot(table, rows):
    return table.assign(hotspot=pd.Series(np.random.default_rng(0).normal(-42, 3, len(table)).round())[rows])


HARMLESS = {
    "nothing new": lambda: visit(8),
    "one desk": lambda: visit(8, rooms=["den"], each=200),
    "a weaker phone": lambda: visit(8, gain=-8),
    "a 2.4 GHz board": lambda: visit(8, bands=["2g"]),
    "a hotspot carried along": lambda: with_hotspot(visit(8), slice(None)),
    "a hotspot now and then": lambda: with_hotspot(visit(8), slice(None, None, 3)),
    "a hotspot that stays in one spot": lambda: visit(8, ROUTERS | {"hotspot": 2 + 6j}),
    "a commute": lambda: visit(8).rename(columns=lambda name: name.replace(" ", " street ")),
    "three scans": lambda: visit(8, MOVED)[:3],
}


@pytest.mark.parametrize("case", HARMLESS)
def test_scans_that_show_no_change_leave_the_survey_as_it_was(survey, case):
    kept = keep_up(survey, "room", [read(unlabelled(HARMLESS[case]()))])[0]
    assert kept.digest() == survey.digest()


def test_a_router_that_still_helps_is_not_taken_for_moved_in_the_real_library(data_folder):
    """In month 11 some of its APs sound different, and leaving them out would cost a tenth of the accuracy."""
    case = upkeep_case("real", 13)
    train, recent = (case.take((case.labels["part"] == part).to_numpy()) for part in ("train", "recent"))
    batches = [recent.take(rows) for rows in recent.labels.groupby("batch").indices.values()][-3:]
    assert not [each.moved for each in keep_up(train, "position", batches, seed=1)[1] if each.moved]


def test_the_newer_survey_wins_and_fit_says_so():
    told = []
    locator = fit([visit(0), visit(1), visit(8, MOVED)], quick=True, show=told.append, note=print)
    assert told[0] == "2 access points moved between visits: den 2g, den 5g. The newer visits' readings are used."
    assert (
        min(locator.metadata.estimate.metrics["room_accuracy"], evaluate(locator, visit(9, MOVED))["room_accuracy"])
        > 0.9
    )
    partly, (line,) = settled(read([visit(0), visit(8, MOVED, ["den", "hall", "shed"])]), 0)
    assert "survey the rest again" in line
    assert "den 2g" not in partly.heard_access_points()
    assert settled(read([visit(0), visit(8, gain=-9), visit(9, bands=["2g"])]), 0)[1] == []


def test_a_hotspot_in_one_room_on_one_visit_is_named_and_left_out(cwtloc):
    pd.concat([visit(0), with_hotspot(visit(1), slice(25))]).to_csv("survey.csv", index=False)
    assert json.loads(cwtloc("inspect", "survey.csv", "--json").out)["wandering_access_points"] == ["hotspot"]
    assert "hotspot" not in fit("survey.csv", quick=True).access_points


def test_what_predict_says_of_missing_access_points(survey):
    locator = fit(survey, quick=True)

    def said(table):
        return " ".join(locator.locate_all(later := read(table)).changes(later))

    assert "may hear only one band" in said(visit(9, bands=["2g"]))
    assert "gone" not in said(visit(9, bands=["2g"]))
    assert "1 access point that the survey relied on has gone: den 5g. Enough" in said(visit(9).drop(columns="den 5g"))
    assert "Survey these again: den" in said(visit(9, {name: ROUTERS[name] for name in ("study", "bath")})).replace(
        "bath, ", ""
    )


@pytest.mark.parametrize(("way", "has_new"), [("none", False), ("recent", True), ("again", True)])
def test_a_run_never_learns_from_its_test_scans(way, has_new):
    more = {"new" if name == "den" else name: position for name, position in ROUTERS.items()}
    parts = {
        "test": visit(9, more | {"later": 0j}),
        "train": visit(0),
        "again": visit(7, more),
        "recent": unlabelled(visit(8, more)),
    }
    surveys = [
        replace(each := read(table), labels=each.labels.assign(part=part, batch=1)) for part, table in parts.items()
    ]
    chosen = for_run(merge(surveys), "room", way, 0)
    learnt = chosen.take((chosen.labels["part"] == "train").to_numpy()).heard_access_points()
    assert ("new 2g" in learnt, "later 2g" in learnt, len(chosen)) == (has_new, False, 300)
