"""Untidy files, the options that they need, and a model that remembers those."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from cwtloc import Locator, evaluate, fit, read
from cwtloc.errors import UserError
from cwtloc.locating.inference.model_file import open_model
from cwtloc.survey.identifiers import canonical_identifier
from tests.helpers import MODEL, wide_table

NAN = np.nan
A, B, C = (f"aa:bb:cc:dd:ee:0{number}" for number in (1, 2, 3))
same = np.testing.assert_array_equal


@given(
    st.binary(min_size=6, max_size=6),
    st.sampled_from(":-_."),
    st.sampled_from(["{} (Home 5G)", "Cafe {}", "Cafe-{}", "rssi_{}", "[{}] room", "{}|x", "WiFi/{}"]),
    st.booleans(),
)
def test_a_mac_inside_a_name_is_that_mac(address, separator, pattern, upper):
    spelled = address.hex(separator)
    assert canonical_identifier(pattern.format(spelled.upper() if upper else spelled)) == address.hex(":")


@pytest.mark.parametrize(
    "name",
    [
        "f7826da6-4fa2-4e98-8024-bc5b71e0893e_1_2",
        "00:12:4b:00:01:02:03:04",
        "log 202405061200",
        f"{A} to {B}",
        "2031-07-09 18:45",
        "1900000000.75",
        "-101.123456789",
        "512345.678901",
    ],
)
def test_what_only_resembles_a_mac_stays(name):
    assert canonical_identifier(name) == name


def test_one_mac_under_two_names(saved):
    text = (
        f"room,{A} (old),Zone ({A.upper()}),{B}_rssi,{B}_channel,Beacon Hill {C}\na,-50,,-60,6,-70\nb,-58,-55,-61,11,\n"
    )
    survey = read(saved(text))
    assert survey.access_points == (A, B, C)
    same(survey.rssi, [[-50, -60, -70], [-55, -61, NAN]])
    assert read(saved(text), exclude="beacon hill").access_points == (A, B)


def test_a_stored_model_with_ssids_in_its_names_still_hears_them(locator, rooms):
    stored = open_model(MODEL)
    names = [f"{name.upper()} (net)" for name in locator.access_points]
    older = Locator(
        type(stored)(**vars(stored) | {"metadata": stored.metadata.model_copy(update={"access_points": names})})
    )
    table = wide_table(rooms)[::40].rename(columns=dict(zip(locator.access_points, names, strict=True)))
    assert evaluate(older, table) == evaluate(locator, wide_table(rooms)[::40])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("room", ["Küche", "Salle à manger", "Baño", "Anna’s – 20°"])  # noqa: RUF001
def test_text_as_windows_saves_it(saved, encoding, room):
    text = "room,AP1\r\n" + "hall,-50\r\n" * 30_000 + f"{room},-60\r\n"
    assert read(saved(text, encoding=encoding)).labels["room"].iloc[-1] == room


def test_one_spelling_for_each_label(saved):
    first = saved("room,device,AP1\nKu\u0308che,PIXEL,-50\n6.0,pixel,-51\n007,Pixel,-52\n", "a.csv")
    survey = read([first, saved("room,AP1\nKüche,-50\n6,-51\nküche,-52\n", "b.csv")])
    assert survey.labels["room"].tolist() == ["Küche", "6", "007", "Küche", "6", "Küche"]
    assert survey.labels["device"].nunique() == 1
    assert read(saved("room,AP1\n1.0,-50\n1.10,-51\n")).labels["room"].tolist() == ["1.0", "1.10"]
    assert len(read(saved(f"scan,room,device,bssid,rssi\n1,Hall,PIXEL,{A},-50\n1,hall,pixel,{B},-60\n"))) == 1


@pytest.mark.parametrize(
    ("times", "gaps_s"),
    [
        (["03/04/2025 23:59", "04/04/2025 00:01"], [120]),
        (["04/03/2025 23:59", "04/04/2025 00:01"], [120]),
        (["20250301235959", "20250302000001"], [2]),
        (["2025-03-01_23-59-59", "2025-03-02_00-00-01"], [2]),
        (["59:50.5", "59:55.5", "00:00.5"], [5, 5]),
    ],
)
def test_times_as_excel_leaves_them(saved, times, gaps_s):
    assert (
        np.diff(read(saved("time,AP1\n" + "".join(f"{time},-50\n" for time in times))).labels["time"]).tolist()
        == gaps_s
    )


@pytest.mark.parametrize(
    ("header", "unit", "metres"),
    [
        ("x (cm),y (cm)", None, 0.01),
        ("pos_x_mm,pos_y_mm", None, 0.001),
        ("X [ft],Y [ft]", None, 0.3048),
        ("X [ft],Y [ft]", "m", 1),
        ("xCm,yCm", None, 0.01),
        ("x,y", "0.6", 0.6),
        ("x,y", "2 ft", 0.6096),
        ("x (px),y (px)", "2,5cm", 0.025),
        ("x,y,AP2\ncm,cm,dBm", None, 0.01),
    ],
)
def test_units(saved, header, unit, metres):
    header = header.replace("AP2", "AP1") if "AP2" in header else f"{header},AP1"
    survey = read(saved(f"{header}\n0,0,-50\n30,40,-60\n"), unit=unit)
    same(survey.coordinates(), [[0, 0], [30, 40]])
    assert np.hypot(*np.diff(survey.frame().to_metres(survey.coordinates()), axis=0)[0]) == pytest.approx(50 * metres)


def test_files_in_different_units(saved):
    metres, feet, bare = (saved(f"x{unit},y{unit},AP1\n10,0,-50\n", f"{len(unit)}.csv") for unit in ("_m", "_ft", ""))
    assert read([metres, feet, bare], unit="cm").labels["x"].tolist() == [10, 3.048, 0.1]
    with pytest.raises(UserError, match="states no unit"):
        read([feet, bare])


def test_degrees_under_x_and_y(saved):
    assert read(saved("x,y,AP1\n11.50001,48.10001,-50\n11.50041,48.10031,-60\n")).degrees
    assert not read(saved("x,y,AP1\n11.5,48.1,-50\n11.5,48.1,-60\n")).degrees
    with pytest.raises(UserError, match="swapped"):
        read(saved("x,y,AP1\n35.00001,139.10001,-50\n35.00041,139.10031,-60\n"))


@pytest.mark.parametrize(("scale", "is_doubted"), [(100, True), (1, False), (3, False), (0.03, True)])
def test_an_implausible_extent(cwtloc, refused, rooms, scale, is_doubted):
    table = wide_table(rooms)[::10]
    table.assign(x=table["x"] * scale, y=table["y"] * scale).to_csv("survey.csv", index=False)
    assert ("--unit" in cwtloc("inspect", "survey.csv").out) == is_doubted
    assert "--unit" not in cwtloc("inspect", "survey.csv", "--unit", "m").out
    if is_doubted:
        assert "--unit" in refused("fit", "survey.csv", "-o", "model.onnx", "--quick")
        assert "data.unit=" in refused("train", "data=file", "data.path=survey.csv")


def test_answers_stay_in_the_surveys_unit_and_errors_are_metres(rooms):
    metres = wide_table(rooms)[::5]
    centimetres = metres.assign(x=100 * metres["x"], y=100 * metres["y"])
    plain, scaled = fit(metres, quick=True), fit(centimetres, quick=True, unit="cm")
    answers = [model.locate_all(read(metres.drop(columns=["x", "y"]))).answers() for model in (plain, scaled)]
    np.testing.assert_allclose(
        answers[1][["x", "y", "radius_m"]], answers[0][["x", "y", "radius_m"]] * [100, 100, 1], atol=0.5, rtol=0.01
    )
    expected = pytest.approx(evaluate(plain, metres)["mean_error_m"], abs=0.01)
    assert evaluate(scaled, centimetres)["mean_error_m"] == expected
    assert evaluate(scaled, metres.rename(columns={"x": "x (m)", "y": "y (m)"}))["mean_error_m"] == expected


@pytest.mark.parametrize(
    ("text", "strengths"),
    [
        ("Home,Work,count\n58,0,3\n70,64,4\n", "unsigned"),
        ("AP1,AP2\n58,100\n70,64\n", "unsigned"),
        ("AP1,AP2\n84,0\n60,72\n", "percent"),
        ("AP1,AP2\n70,\n50,60\n", "nmcli"),
        ("Home,Work\n84%,\n60%,72%\n", None),
        (f"scan,bssid,Signal (%)\n1,{A},84\n2,{A},60\n2,{B},72\n", None),
        ("Home,Work,battery level\n-58,,80\n-70,-64,70\n", "percent"),
    ],
)
def test_strengths_that_are_not_dbm(saved, text, strengths):
    same(read(saved(text), strengths=strengths).rssi, [[-58, NAN], [-70, -64]])


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, readings in sheets.items():
            pd.DataFrame({"x": [0, 2], "y": 1, "RSSI A": readings, "RSSI B": readings}).to_excel(
                book, sheet_name=name, index=False, startcol=2
            )
    return path


def test_sheets(tmp_path):
    days = workbook(
        tmp_path / "days.xlsx", **{"WiFi Monday": [-50, -51], "WiFi Friday": [-52, -53], "Table": [-54, -55]}
    )
    assert read(days, rooms_from="sheets").labels["room"].tolist()[::2] == ["WiFi Monday", "WiFi Friday", "Table"]
    with pytest.raises(UserError, match=r"no sheet 'Sunday'.*WiFi Monday"):
        read(days, sheet="Sunday")


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".xls"])
def test_a_workbook_of_any_kind_with_a_sheet_of_settings(tmp_path, suffix):
    sheets = {
        "Scans": [
            ["room", "time", "AP1", "AP2"],
            ["007", "2024-03-01 10:00:00", -50, ""],
            [12, "2024-03-01 10:00:05", -55.5, -60],
        ],
        "Settings": [["Port", 4], ["Speed", 9600], ["Echo", True], ["Trace", False]],
    }
    path = tmp_path / f"book{suffix}"
    if suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for (row, column), value in np.ndenumerate(np.array(rows, object)):
                sheet.write(row, column, value)
        book.save(path)
    else:
        with pd.ExcelWriter(path) as book:
            for name, rows in sheets.items():
                pd.DataFrame(rows).to_excel(book, sheet_name=name, index=False, header=False)
    survey = read(path)
    same(survey.rssi, [[-50, NAN], [-55.5, -60]])
    assert (survey.labels["room"].tolist(), np.ptp(survey.labels["time"])) == (["007", "12"], 5)


def test_rooms_from_names(saved, tmp_path):
    for name in ("den/1.csv", "den/2.csv", "hall/1.csv"):
        saved("AP1\n-50\n", name)
    assert read(tmp_path, rooms_from="folders").labels["room"].tolist() == ["den", "den", "hall"]
    assert read(tmp_path / "den", rooms_from="files").labels["room"].tolist() == ["1", "2"]


def test_a_model_remembers_what_its_survey_needed(cwtloc, refused, saved, rooms):
    table = wide_table(rooms)[::5]
    readings = table[list(rooms.access_points)]
    odd = pd.concat([table["room"].radd("Зал "), (-readings).fillna(0)], axis="columns")
    for name, part in (("survey.csv", odd), ("later.csv", odd[::7])):
        part.to_csv(name, header=False, index=False, encoding="cp1251")
    options = ["--no-header", "--column", "1=room", "--strengths", "unsigned", "--encoding", "cp1251"]
    cwtloc("fit", "survey.csv", "-o", "model.onnx", "--quick", *options)
    assert json.loads(cwtloc("evaluate", "model.onnx", "later.csv", "--json").out)["room_accuracy"] > 0.9
    odd.iloc[:, 1:].to_csv("unlabelled.csv", header=False, index=False)
    assert "the survey's columns in the same order" in refused("predict", "model.onnx", "unlabelled.csv")
    assert read(saved(f'{{"net {A}": 84}}'), model=Locator.load("model.onnx")).heard.dbm.tolist() == [-58]
    # A tidy file needs none of them.
    tidy = odd[::7].set_axis(["room", *(f"column {n + 2}" for n in range(readings.shape[1]))], axis="columns")
    tidy.set_index("room").mul(-1).replace(0, NAN).to_csv("tidy.csv")
    assert cwtloc("predict", "model.onnx", "tidy.csv").out == cwtloc("predict", "model.onnx", "later.csv").out


@pytest.mark.parametrize("track", [[], ["--track"]])
def test_predict_carries_over_time_device_and_labels(cwtloc, rooms, track):
    table = wide_table(rooms)[:3].drop(columns="visit", errors="ignore")
    table = table.assign(
        time=["01/02/2025 10:00:09", "01/02/2025 10:00:01", None], device="=cmd", room=["007", None, "a"]
    )
    table.to_csv("scans.csv", index=False)
    answers = pd.read_csv(io.StringIO(cwtloc("predict", MODEL, "scans.csv", *track).out), dtype=str)
    carried = answers.iloc[:, list(answers).index("status") + 1 :]
    assert list(carried)[:3] == ["time", "device", "true_room"]
    assert carried.iloc[:, :3].fillna("").to_numpy().tolist() == [
        ["01/02/2025 10:00:09", "'=cmd", "007"],
        ["01/02/2025 10:00:01", "'=cmd", ""],
        ["", "'=cmd", "a"],
    ]
    np.testing.assert_allclose(carried["true_x"].astype(float), table["x"])


def test_excluding_what_matches_nothing_is_told(tmp_path, caplog):
    (tmp_path / "s.csv").write_text("room,one,two\na,-50,-60\nb,-60,-50\n")
    assert read(tmp_path / "s.csv", exclude=["one", "tow"]).access_points == ("two",)
    assert "Nothing is left out for --exclude tow:" in caplog.text
