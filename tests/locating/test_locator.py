import io
import json
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest

from cwtloc import Locator, api
from cwtloc.datasets.simulated import simulate
from cwtloc.errors import UserError
from cwtloc.locating.inference.locator import Fix
from cwtloc.locating.inference.model_file import FORMAT_VERSION
from tests.helpers import FIXTURES, MODEL, code_blocks, heard, wide_table


@pytest.fixture
def predict(cwtloc):
    def run(table, *options):
        table.to_csv("scans.csv", index=False)
        output = cwtloc("predict", MODEL, "scans.csv", *options)
        return pd.read_csv(io.StringIO(output.out)), output.err

    return run


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_of_every_format_gives_the_answers_it_gave_when_made(version):
    locator = Locator.load(FIXTURES / f"model-v{version}.onnx")
    assert locator.metadata.format_version == version
    for case in json.loads((FIXTURES / f"model-v{version}-answers.json").read_text()):
        fix = locator.locate(case["scan"])
        assert {name: getattr(fix, name) for name in case["answer"]} == pytest.approx(case["answer"], abs=1e-3)


def test_one_scan_and_a_whole_file_get_the_same_answers(locator, rooms, predict):
    answers, _ = predict(wide_table(rooms))
    answers = answers.loc[:, :"status"]
    assert list(answers) == ["room", "x", "y", "confidence", "radius_m", "status"]
    fixes = pd.DataFrame(vars(locator.locate(heard(rooms, row))) for row in range(len(rooms)))
    pd.testing.assert_frame_equal(answers, fixes[answers.columns], atol=0.006)


def test_column_order_spelling_fillers_and_new_aps_change_nothing(rooms, predict):
    table = wide_table(rooms)
    expected, _ = predict(table)
    for filler in (100, 0, -100, -110):
        altered = table.iloc[:, ::-1].fillna(filler).rename(columns=lambda name: name.upper().replace(":", "-"))
        answers, notes = predict(altered.assign(AP1=-40, AP2=-45))
        pd.testing.assert_frame_equal(answers, expected)
        assert "Ignored 2 new access points" in notes


def test_scans_that_share_too_little_are_unknown(locator, rooms):
    strangers = {f"new{number}": -60 for number in range(20)}
    assert locator.locate({}) == Fix("unknown")
    assert locator.locate(strangers | {rooms.access_points[0]: -70}) == Fix(known_access_points=1, new_access_points=20)
    assert locator.locate(strangers | heard(rooms, 0)).status == "ok"


def test_a_file_from_another_site_says_so(rooms, predict, refused):
    other = replace(simulate("rooms", seed=5), access_points=tuple(f"AP{number}" for number in range(31)))
    answers, notes = predict(wide_table(other))
    assert (answers["status"] == "unknown").all()
    assert answers[["room", "x"]].isna().all(axis=None)
    assert "another site" in notes
    assert "nothing to score" in refused("evaluate", MODEL, "scans.csv")


def test_gone_aps_are_named_with_their_rooms(rooms, predict):
    table = wide_table(rooms)
    strongest = table.query("room == 'R1'")[list(rooms.access_points)].mean().idxmax()
    assert "gone" not in predict(table)[1]
    notes = predict(table.drop(columns=strongest))[1]
    assert f"gone: {strongest}." in notes
    assert "again: R1" in notes


@pytest.mark.parametrize("scan", [{"a": "-60"}, {"a": 80, "b": 45}, {"a": 0.4, "b": 0.7}, [-60]])
def test_readings_that_are_not_dbm_are_refused(locator, scan):
    with pytest.raises(UserError, match="dBm"):
        locator.locate(scan)


def test_damaged_foreign_and_newer_models_are_refused(tmp_path):
    content, path = MODEL.read_bytes(), tmp_path / "model.onnx"
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    foreign = onnx.load(MODEL)
    foreign.ClearField("metadata_props")
    for broken in (b"", content[:-100], bytes(flipped), foreign.SerializeToString()):
        path.write_bytes(broken)
        with pytest.raises(UserError, match="damaged"):
            Locator.load(path)
    path.write_bytes(content.replace(b'"format_version": 1', b'"format_version": 9'))
    with pytest.raises(UserError, match="upgrade cwtloc"):
        Locator.load(path)


def test_evaluate_scores_what_predict_says(cwtloc, predict):
    survey = simulate("points")
    answers, _ = predict(wide_table(survey))
    metrics = json.loads(cwtloc("evaluate", MODEL, "scans.csv", "--json").out)
    assert metrics["room_accuracy"] == pytest.approx((answers["room"] == survey.labels["room"]).mean())
    errors = np.hypot(*(answers[["x", "y"]].to_numpy() - survey.coordinates()).T)
    assert metrics["mean_error_m"] == pytest.approx(errors.mean(), abs=1e-3)


def test_inspect_names_what_is_wrong_with_a_survey(cwtloc):
    table = wide_table(simulate("points"))
    table["room"] = table["room"].mask((table["room"] == "R1") & (table.index % 2 == 0), "twin")
    table.loc[table["visit"] == "V1", "AP99"] = -45
    table = pd.concat([table.fillna(100), table[:3].fillna(100).assign(room="closet")]).assign(user=7)
    table.to_csv("survey.csv", index=False)
    output = cwtloc("inspect", "survey.csv").out
    for line in (
        "Unheard is       empty or left out, 100",
        "Ignored columns  user",
        "3 scans the same as an earlier one, 3 under another label",
        "R1 ~ twin",
        "come and go at one spot: AP99.",
        "More scans are needed in: closet.",
    ):
        assert line in output


def test_predict_tracks_each_device_through_time_and_keeps_the_files_order(rooms, predict):
    table = wide_table(rooms).drop(columns="visit")
    here, there = (table.query(f"room == '{room}'")[:7] for room in ("R1", "R5"))
    odd = pd.concat([here[:4], there[-1:], here[4:6]])
    mixed = pd.concat([odd.assign(device="a", time=range(7)), there.assign(device="b", time=range(7))]).sample(
        frac=1, random_state=0
    )
    assert predict(mixed, "--track")[0]["room"].tolist() == mixed["device"].map({"a": "R1", "b": "R5"}).tolist()
    assert predict(mixed)[0]["room"].tolist() == mixed["room"].tolist()


@pytest.mark.parametrize("made", ["by the first release", "quickly"])
def test_the_docs_use_the_model_from_onnxruntime_alone(locator, rooms, tmp_path, monkeypatch, made):
    monkeypatch.chdir(tmp_path)
    locator = api.fit(rooms, quick=True) if made == "quickly" else locator
    locator.save("home.onnx")
    (code,) = code_blocks("model-file.md", "python")
    assert "import cwtloc" not in code
    exec(code, scope := {})
    fix = locator.locate(scan := heard(rooms, 0))
    assert scope["locate"](scan) == pytest.approx(
        {"room": fix.room, "x": fix.x, "y": fix.y, "confidence": fix.confidence}
    )
