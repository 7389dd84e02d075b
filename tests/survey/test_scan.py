"""One scan means the same to every way in."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from cwtloc import read as read_survey
from cwtloc.errors import UserError
from cwtloc.survey.scan import Scan, clean_readings, fresh_readings
from tests.helpers import heard, scans_in
from tests.serving import WITH_MODEL, serving

A, B, C = (f"aa:bb:cc:dd:ee:0{number}" for number in "123")
CASES = {
    "-200 is unheard": ({A: -50, B: -200, C: -198}, {A: -50}),
    "so are 100 and -999": ({A: -50, B: 100, C: -999}, {A: -50}),
    "all 0 heard nothing": ({A: 0, B: 0, C: 0}, {}),
    "0 beside unheard is no better": ({A: 0, B: -200, C: 0}, {}),
    "0 among readings stays": ({A: 0, B: -60}, {A: 0, B: -60}),
    "NaN and null drop one reading": ({A: -50, B: float("nan"), C: None}, {A: -50}),
    "so does an empty BSSID": ({A: -50, "": -60}, {A: -50}),
    "an error code beside readings": ({A: -50, B: 31}, {A: -50}),
    "the strongest of repeats": ({A: -70, A.upper(): -50, B: -60, B.upper(): 100, C: -70}, {A: -50, B: -60, C: -70}),
}
NOT_DBM = [{A: -200, B: 31}, {A: 80, B: 45}, {A: 0.4, B: 0.7}, {A: "strong", B: -50}]


def long_csv(scans):
    rows = [
        f"{1.7e9 + time + 0.5},{name},{'' if dbm is None else dbm}\n"
        for time, scan in enumerate(scans)
        for name, dbm in scan.items()
    ]
    return "time,bssid,rssi\n" + "".join(rows)


def dump(scans):
    return "\n".join(json.dumps({"t": 1.7e9 + time + 0.5, "s": {"wifi": scan}}) for time, scan in enumerate(scans))


def objects(scans):
    return json.dumps(
        [
            {"time": 1.7e9 + time + 0.5, "aps": [{"bssid": name, "rssi": dbm} for name, dbm in scan.items()]}
            for time, scan in enumerate(scans)
        ]
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), *WITH_MODEL) as running:
        yield running


@pytest.mark.parametrize("case", CASES)
def test_cleaning(case):
    assert clean_readings(CASES[case][0]) == CASES[case][1]


@pytest.mark.parametrize("write", [long_csv, dump, objects])
@pytest.mark.parametrize("case", CASES)
def test_files_agree(tmp_path, case, write):
    given, expected = CASES[case]
    (tmp_path / "scans").write_text(write([given, {"other": -40, "another": -45}]))
    survey = read_survey([tmp_path / "scans"])
    assert heard(survey, 0) == expected
    assert survey.labels["time"].tolist() == [1.7e9 + 0.5, 1.7e9 + 1.5]


def test_the_server_agrees(server):
    for case, (given, _) in CASES.items():
        find3 = {"f": "cases", "d": f"find3 {case}", "l": "hall", "t": 1.7e9 + 0.5, "s": {"wifi": given}}
        own = {"family": "cases", "device": case, "room": "hall", "time": 1.7e9 + 0.5, "wifi": given}
        for path, body in (("/data", find3), ("/api/learn", own)):
            reply = server.http.post(path, content=json.dumps(body), headers={"content-type": "application/json"})
            assert reply.json()["success"]
    stored = server.get("/api/v1/data/cases")["data"]
    assert [scan["s"]["wifi"] for scan in stored] == [expected for _, expected in CASES.values() for _ in "12"]
    assert {scan["t"] for scan in stored} == {1_700_000_000_500}


def test_the_locator_agrees(locator, rooms):
    scan = scans_in(rooms, "R1")[0]
    first, second, third, *rest = scan
    odd = scan | {first: -200, second: None, third: np.float32("nan"), "": -40}
    assert locator.locate(odd) == locator.locate({name: scan[name] for name in rest})
    assert locator.locate(dict.fromkeys(scan, 0)).status == "unknown"


@pytest.mark.parametrize("scan", NOT_DBM)
def test_what_is_not_dbm_is_refused_everywhere(tmp_path, server, locator, scan):
    with pytest.raises(UserError, match="dBm"):
        locator.locate(scan)
    for write in (long_csv, dump, objects):
        (tmp_path / "scans").write_text(write([scan]))
        with pytest.raises(UserError, match=r"dBm|not a signal strength"):
            read_survey([tmp_path / "scans"])
    assert "dBm" in server.send(scan, l="hall")["message"]


def test_stored_scans_that_are_not_dbm_stop_nothing(tmp_path, rooms):
    with serving(tmp_path) as server:
        for scan in scans_in(rooms, "R1")[:3]:
            server.send(scan, l="hall")
        server.send({A: -50})
    sensors = json.dumps({"wifi": {B: 31}, "bluetooth": {}})
    with closing(sqlite3.connect(tmp_path / "cwtloc.sqlite")) as connection, connection:
        connection.execute("UPDATE scans SET sensors = ? WHERE id > 2", (sensors,))
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as connection, connection:
        connection.execute("UPDATE devices SET scan = json_set(scan, '$.sensors', json(?))", (sensors,))
    with serving(tmp_path, *WITH_MODEL) as server:
        assert server.live()["problems"] == []
        (tmp_path / "saved.json").write_text(json.dumps(server.get("/api/v1/data/home")))
    survey = read_survey([tmp_path / "saved.json"])
    assert (survey.heard.counts() > 0).tolist() == [True, True, False]
    assert "scan 3" in survey.notes[0]


def test_ages_follow_their_readings():
    scan = Scan("f", "d", 0, {"wifi": {A.upper(): -50, B: -200}}, ages_s={A.upper(): 2.0, B: 1.0}).cleaned()
    assert scan.ages_s == {A: 2.0}
    readings = {A: -50, B: -60, C: -70, "ageless": -80}
    assert list(fresh_readings(readings, {A.upper(): 10, B: 14, C: 14.5, "unheard": 0}, 4)) == [A, B, "ageless"]
    assert fresh_readings(readings, {A: 10, C: 99}, None) == readings
