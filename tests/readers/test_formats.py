"""Traces, JSON, DataFrames and folders."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from cwtloc import read as read_survey
from cwtloc.errors import UserError

NAN = np.nan
A, B = "aa:bb:cc:dd:ee:01", "aa:bb:cc:dd:ee:02"
same = np.testing.assert_array_equal
TRACE = f"""#\tstartTime:1800000000000
#\tSiteName:Arcade\tFloorName:B2
#\tBrand:Acme\tModel:Z
1800000008000\tTYPE_WAYPOINT\t8\t4
1800000006000\tTYPE_WIFI\t"cafe\t{A}\t-60\t2412\t1800000005500
1800000002010\tTYPE_ACCELEROMETER\t0.1\t-30.2\t9.8\t2
1800000002000\tTYPE_WIFI\t\t{B}\t-70\t5180\t1799999990000
1800000002000\tTYPE_WIFI\t"cafe\t{A}\t-50\t2412\t1800000001000
1800000000000\tTYPE_WAYPOINT\t0\t0
1800000009000\tTYPE_WIFI\t\t{B}\t-80\t5180\t1800000009000
"""


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "scans").write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return read_survey([tmp_path / "scans"], **options)

    return run


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_trace(read, ending):
    survey = read(TRACE.replace("\n", ending))
    same(survey.readings([A, B]), [[-50, -70], [-60, NAN], [NAN, -80]])
    same(survey.heard_of([A, B]).ages_s, [1, 12, 0.5, 0])
    same(survey.coordinates(), [[2, 1], [6, 3], [NAN, NAN]])
    assert survey.labels[["floor", "device"]].drop_duplicates().to_numpy().tolist() == [["B2", "Acme Z"]]
    assert survey.labels["time"].tolist() == [1800000002, 1800000006, 1800000009]


def test_a_trace_that_was_cut_short_and_a_network_left_out(read):
    survey = read(TRACE.replace("-70", "-7o") + f"1800000011000\tTYPE_WIFI\t\t{B}\t-8", exclude=["*cafe"])
    assert (survey.access_points, survey.heard.dbm.tolist()) == ((B,), [-80])
    assert "2 damaged" in survey.notes[0]


def test_a_folder_is_its_files_at_any_depth_and_each_trace_a_visit(tmp_path, cwtloc):
    files = {
        "site/F2/walk.txt": TRACE.replace("B2", "F2").replace("18000000", "18000001"),
        "site/B2/walks/walk.txt": TRACE,
        "site/B2/size.json": '{"map": {"width": 30, "height": -20}}',
        "site/notes.txt": "Walked on Monday.",
        "site/.old/walk.txt": TRACE,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    survey = read_survey([tmp_path / "site"])
    assert survey.labels["floor"].tolist() == ["B2"] * 3 + ["F2"] * 3
    assert "B2/size.json, notes.txt" in survey.notes[0]
    summary = json.loads(cwtloc("inspect", "site", "--json").out)
    assert (summary["scans"], summary["access_points"], summary["visits"]) == (6, 2, 2)
    assert "6 scans in 2 visits" in cwtloc("inspect", "site").out


@pytest.mark.parametrize("zipped", [False, True])
def test_a_folder_names_the_files_that_it_passes_over(tmp_path, zipped):
    (folder := tmp_path / "site").mkdir()
    for name in ("walk.txt", "walk.log", "kitchen", "plan.png", ".DS_Store"):
        (folder / name).write_text(TRACE)
    survey = read_survey([shutil.make_archive(folder, "zip", folder) if zipped else folder])
    assert len(survey) == 3
    assert "passed over kitchen, walk.log." in survey.notes[0]


def test_many_files_with_one_fault_get_one_note(tmp_path):
    for number in range(5):
        (tmp_path / f"{number}.txt").write_text(TRACE + "1800000011000\tTYPE_WIFI\tcut\n" * (number % 3 + 1))
    (note,) = read_survey([tmp_path]).notes
    assert note.endswith("0.txt: skipped 1 damaged line. Line 11 is cut short or garbled. Likewise in 4 more files.")


SCANS = [({"room": "hall", "x": 1.5, "y": 2}, {A: -50, B: -70}), ({"room": "007", "x": 3, "y": 4}, {A: -60, B: -80})]


def listing(readings, **more):
    return [{"BSSID": name.upper(), "level": dbm, "channel": 6, **more} for name, dbm in readings.items()]


SHAPES = {
    "lists of APs": [labels | {"aps": listing(aps)} for labels, aps in SCANS],
    "maps": [labels | {"wifi": aps} for labels, aps in SCANS],
    "maps of objects": [labels | {"seen": {name: {"rssi": aps[name]} for name in aps}} for labels, aps in SCANS],
    "wide records": [labels | aps for labels, aps in SCANS],
    "wrapped": {"version": 2, "data": {"scans": [labels | {"w": {"found": listing(aps)}} for labels, aps in SCANS]}},
    "a row per reading": [row for time, (labels, aps) in enumerate(SCANS) for row in listing(aps, time=time, **labels)],
    "labels on every reading": [listing(aps, **labels) for labels, aps in SCANS],
    "grouped by room": [labels | {"scans": [{"aps": listing(aps)}]} for labels, aps in SCANS],
    "positions as lists": [{"room": at["room"], "pos": [at["x"], at["y"]], "rssi": aps} for at, aps in SCANS],
    "pairs": [labels | {"aps": list(aps.items())} for labels, aps in SCANS],
    "lists side by side": [labels | {"bssids": list(aps), "rssis": list(aps.values())} for labels, aps in SCANS],
    "APs named once": {
        "aps": [A, B],
        "samples": [{"room": at["room"], "pos": [at["x"], at["y"]], "v": list(aps.values())} for at, aps in SCANS],
    },
    "APs named once and in each scan": {
        "known": [B, A],
        "scans": [labels | {"bssids": list(aps), "rssis": list(aps.values())} for labels, aps in SCANS],
    },
    "unusual keys": [
        labels | {"n": [{"hw": mac, "ch": 6, "p": dbm} for mac, dbm in aps.items()]} for labels, aps in SCANS
    ],
    "text": [labels | {"wifi": {f"net {mac}": f"{dbm} dBm" for mac, dbm in aps.items()}} for labels, aps in SCANS],
    "APs by number": [labels | {"aps": dict(enumerate(listing(aps)))} for labels, aps in SCANS],
    "bands apart": [labels | {"2.4GHz": listing(aps)[:1], "5GHz": listing(aps)[1:]} for labels, aps in SCANS],
    "scans by id": {f"-Nx{n}q": labels | {"aps": listing(aps)} for n, (labels, aps) in enumerate(SCANS)},
    "wrapped readings": [
        {"v": 1, "data": row} for time, (labels, aps) in enumerate(SCANS) for row in listing(aps, time=time, **labels)
    ],
    **{
        f"pandas' {orient}, {layout}": json.loads(pd.DataFrame(rows).to_json(orient=orient))
        for orient in ("columns", "index", "split", "table")
        for layout, rows in (
            ("wide", [labels | aps for labels, aps in SCANS]),
            ("long", [row for labels, aps in SCANS for row in listing(aps, **labels)]),
        )
    },
    "other sensors": [
        {"accel": {"x": -19, "y": -30}, "gps": {"lat": 1, "lon": 2}, "mac": "phone", "pose": labels}
        | {"aps": listing(aps), "bluetooth": {"aa:bb:cc:dd:ee:09": -40}}
        for labels, aps in SCANS
    ],
    "APs with their own places and times": [
        labels | {"aps": [ap | {"x": n, "y": n, "timestamp": n} for n, ap in enumerate(listing(aps))]}
        for labels, aps in SCANS
    ],
}


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_json_in_ordinary_shapes(read, shape, lines):
    content = SHAPES[shape]
    survey = read("\n".join(map(json.dumps, content)) if lines and isinstance(content, list) else content)
    assert survey.access_points == (A, B)
    same(survey.rssi, [[-50, -70], [-60, -80]])
    assert survey.labels[["room", "x", "y"]].to_dict("records") == [labels for labels, _ in SCANS]


@pytest.mark.parametrize(
    "scans",
    [lambda aps: [aps, aps], lambda aps: [listing(aps)] * 2, lambda aps: {mac: [dbm] * 2 for mac, dbm in aps.items()}],
)
def test_json_by_room(read, scans):
    survey = read({"version": 1, "hall": scans(SCANS[0][1]), "Room 2": scans(SCANS[1][1])})
    assert survey.labels["room"].tolist() == ["hall", "hall", "Room 2", "Room 2"]
    same(survey.rssi, [[-50, -70]] * 2 + [[-60, -80]] * 2)


@pytest.mark.parametrize("unheard", [None, NAN, -np.inf, "N/A"])
def test_a_json_matrix_has_a_row_for_each_scan(read, unheard):
    rows, rooms = [[-50, unheard], ["-60", -80], [-55, 100]], ["hall", "den", "den"]
    survey = read({"bssids": [A, B], "features": rows, "room": rooms})
    same(survey.readings([A, B]), [[-50, NAN], [-60, -80], [-55, NAN]])
    assert survey.labels["room"].tolist() == rooms
    with pytest.raises(UserError, match="Scan 4 has 3 strengths under 'rssi', for 2 access points"):
        read({"bssids": [A, B], "rssi": [*rows, [-50, -60, -70]]})
    with pytest.raises(UserError):  # square, so its rows may be APs
        read({"bssids": [A, B], "rssi": rows[:2]})


def test_json_by_floor_and_room(read):
    scans = [SCANS[0][1]] * 2
    survey = read({"Floor 1": {"den": scans, "hall": scans}, "Floor 2": {"loft": scans}})
    assert survey.labels[::2].to_numpy().tolist() == [["den", "Floor 1"], ["hall", "Floor 1"], ["loft", "Floor 2"]]


def test_json_keeps_empty_scans_and_takes_no_label_from_gps(read):
    survey = read([{"aps": []}, {"gps": {"lat": 1, "lon": 2}, "aps": listing({A: -50})}, {"battery": 80}])
    same(survey.rssi, [[NAN], [-50]])
    assert survey.labels.columns.empty


def test_json_with_mapped_names(read):
    columns = {"addr": "bssid", "pwr": "rssi", "zimmer": "room", "old": "age"}
    survey = read({"Zimmer": "Bad", "nets": [{"addr": A, "pwr": -50, "old": 2}]}, columns=columns)
    assert (survey.labels["room"][0], survey.heard.dbm[0], survey.heard.ages_s[0]) == ("Bad", -50, 2)


def test_ages(read):
    same(read(f"scan,bssid,rssi,age\n1,{A},-50,1.5\n1,{B},-60,\n").heard.ages_s, [1.5, NAN])
    same(read({"aps": listing({A: -50}, ageMs=1500)}).heard.ages_s, [1.5])
    same(read({"aps": listing({A: -50}, age=1500)}).heard.ages_s, [1.5])
    same(read({"aps": listing({A: -50}, age_s=1500)}).heard.ages_s, [1500])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([], "no signal strengths"),
        ({"data": None}, "no signal strengths"),
        ({"aps": [{"ssid": "home", "rssi": -50}]}, "BSSID"),
        ({"aps": listing({A: 80, B: 45})}, "percent"),
        ("1800000000000\tTYPE_WAYPOINT\t0\t0\n", "without WiFi"),
    ],
)
def test_refusals(read, content, words):
    with pytest.raises(UserError, match=f"scans.*{words}"):
        read(content)


WIDE = pd.DataFrame(
    {
        "room": pd.Categorical(["hall", None, "007", "hall"]),
        "floor": [2, NAN, 2, 3],
        "time": pd.to_datetime(["2024-03-01 10:00:00.5", None, "2024-03-01 10:00:02.0", "2024-03-02 09:00:00.0"]),
        "x": np.array([0.1, NAN, 2, 3], np.float32),
        "y": [1e-5, NAN, 2, 3],
        0: pd.array([-50, None, None, -55], "Int64"),
        1: [-60.5, NAN, -70, NAN],
        "tags": [["a"], None, [], ["b"]],
    }
)
FRAMES = {
    "wide": WIDE,
    "indexed by time": WIDE.assign(time=WIDE["time"].dt.tz_localize("Etc/GMT-1")).set_index("time"),
    "only APs": WIDE[[0, 1]],
    "long": WIDE.melt(["room", "time"], [0, 1], "bssid", "rssi").dropna(),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_dataframe_reads_as_its_csv(read, name):
    frame = FRAMES[name]
    survey, saved = read_survey([frame]), read(frame.to_csv(index=frame.index.name is not None))
    assert survey.access_points == saved.access_points == ("0", "1")
    same(survey.rssi, saved.rssi)
    pd.testing.assert_frame_equal(survey.labels, saved.labels, check_exact=True)


@pytest.mark.parametrize("unheard", [NAN, 100, -110])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", "frame"])
def test_a_table_of_many_aps(tmp_path, monkeypatch, suffix, unheard):
    monkeypatch.setattr("cwtloc.readers.formats.delimited.BLOCK_CHARACTERS", 500)
    rng, names = np.random.default_rng(0), [f"AP{column}" for column in range(90)]
    rssi = np.where(rng.random((40, 90)) < np.linspace(0, 1, 90) ** 6, rng.integers(-95, -20, (40, 90)), NAN)
    frame = pd.DataFrame(rssi, columns=names).fillna(unheard).assign(room=[None, "a"] * 20, x=range(40), y=0)
    frame.to_csv(tmp_path / "wide.csv", index=False)
    frame.to_parquet(tmp_path / "wide.parquet")
    survey = read_survey([frame if suffix == "frame" else tmp_path / f"wide{suffix}"])
    same(survey.readings(names), rssi)
    assert (survey.labels["x"].tolist(), survey.labels["room"].count()) == (list(range(40)), 20)
