import json

import numpy as np
import pandas as pd
import pytest

from cwtloc import read as read_survey
from cwtloc.datasets import public
from cwtloc.errors import UserError
from cwtloc.readers.files import read_files
from cwtloc.readers.options import ReadOptions
from cwtloc.survey.identifiers import canonical_identifier

NAN = np.nan
A, B = "aa:bb:cc:dd:ee:01", "aa:bb:cc:dd:ee:02"
CLEAN = f"room,x,y,{A},{B}\n007,1.5,2,-50,\nNA,3,4.25,-61,-70\nKüche,5,6,,-80\n"
READINGS = [[-50, NAN], [-61, -70], [NAN, -80]]


@pytest.fixture
def read(tmp_path):
    def run(*texts, **options):
        paths = [tmp_path / f"survey{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_survey(paths, **options)

    return run


VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "title": "Survey of floor 2\nExported,2024-03-01,by me,,\n\n" + CLEAN,
    "title as wide as the header": "Survey, Smith house, ground floor, March, 2024, draft\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "other names": CLEAN.replace("room,x,y", "Location,X (m),Y (m)")
    .replace(A, "AA-BB-CC-DD-EE-01")
    .replace(B, "aabb.ccdd.ee02"),
    "typeset minus and units": CLEAN.replace("-50", "−50 dBm"),
    "header repeated": CLEAN.replace("Küche", f"room,x,y,{A},{B}\nKüche"),
    **{
        f"unheard as {filler}": CLEAN.replace(",\n", f",{filler}\n").replace(",,", f",{filler},")
        for filler in ("NaN", "100", "0", "-100", "-110", "-200")
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them(read, variant):
    survey = read(VARIANTS[variant])
    assert survey.access_points == (A, B)
    np.testing.assert_array_equal(survey.rssi, READINGS)
    assert survey.labels.to_dict("list") == {"room": ["007", "NA", "Küche"], "x": [1.5, 3, 5], "y": [2, 4.25, 6]}


def test_zero_and_minus_100_are_readings_where_unheard_is_spelled_otherwise(read):
    np.testing.assert_array_equal(read("AP1,AP2\n0,-70\n-100,100\n").rssi, [[0, -70], [-100, NAN]])


def test_only_signal_strengths_become_aps(read):
    rows = [f"{i},{i},{1000 + i},{-30 - i},{i % 3},-42.5,-21,{-50 - i % 4},{-70 - i % 3}" for i in range(10)]
    survey = read("\n".join([",index,user_id,countdown,num_visible_APs,mag_x,z,Home WiFi,Office", *rows]))
    assert survey.access_points == ("Home WiFi", "Office")


def test_level_is_a_reading_in_long_tables_and_a_floor_in_wide_ones(read):
    assert read(f"Timestamp,MAC,Level,label\n1,{A},-50,a\n1,{B},-60,a\n").rssi.tolist() == [[-50, -60]]
    assert read(f"level,{A}\n-1,-50\n2.0,-60\n").labels["floor"].tolist() == ["-1", "2"]


def test_scan_numbers_that_start_again_in_each_room(read):
    survey = read(f"room,scan,bssid,rssi\na,1,{A},-50\n,1,{B},-51\nb,1,{A},-60\n")
    np.testing.assert_array_equal(survey.rssi, [[-50, -51], [-60, NAN]])


def test_files_merge_by_identifier_and_are_a_visit_each(read):
    survey = read(f"{B},{A}\n-70,-50\n", f"{A.upper()},other\n-55,-90\n")
    np.testing.assert_array_equal(survey.readings([A, B, "other"]), [[-50, -70, NAN], [-55, NAN, -90]])
    assert survey.visits().tolist() == [0, 1]


def test_mapping_excluding_and_bluetooth(read):
    text = f"Zimmer,{A},{B},ble_1\nBad,-50,-60,-70\n"
    survey = read(text, columns={"zimmer": "room"}, exclude=["AA-BB-*-01"])
    assert (survey.access_points, survey.labels["room"][0]) == ((B,), "Bad")
    assert "Bluetooth" in survey.notes[0]
    assert read(text, bluetooth=True).access_points == (A, B, "ble_1")
    dump = json.dumps({"f": "f", "d": "d", "s": {"wifi": {A: -50}, "bluetooth": {B: -60}}})
    assert (read(dump).access_points, len(read(dump, bluetooth=True).access_points)) == ((A,), 2)


def test_degrees_are_told_from_projected_units(read):
    assert read("lat,lon,AP1\n48.1,11.5,-50\n").degrees
    assert not read("LATITUDE,LONGITUDE,AP1\n4864920.7,-7541.2,-50\n").degrees


@pytest.mark.parametrize(
    "times",
    [
        ("1709290800", "1709294400"),
        ("1709290800000", "1709294400000"),
        ("2024-03-01T11:00:00Z", "2024-03-01 13:00:00+01:00"),
        ("01.03.2024 11:00", "01.03.2024 12:00"),
        ("3/13/2024 11:00 AM", "3/13/2024 12:00 PM"),
        ("11:00:00", "12:00:00"),
    ],
)
def test_times(read, times):
    assert np.diff(read(f"time,AP1\n{times[0]},-50\n{times[1]},-51\n").labels["time"]) == [3600]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("room,AP1,AP2\na,80,35\nb,62,20\nb,61,22\n", "row 2, column 'AP1'.*percent"),
        ("room,AP1,AP2\na,0.5,0\nb,0.25,0.75\n", "already scaled"),
        ("room,home,work\na,-0.5,1.2\nb,0.25,-1.75\n", "already scaled"),
        ("room,home,home\na,-50,-60\n", "two columns named"),
        ("room,AP1,AP2\na,-0.67,100\nb,-0.5,-0.8\n", "already scaled"),
        ("room,room,AP1\na,b,-50\na,c,-50\n", "two columns for the room"),
        ("room,AP1\na,-50\nb,-6o\n", "row 3, column 'AP1': '-6o'"),
        ("room,AP1\na,-50\nb,-510\n", "row 3.*too weak"),
        ("room,AP1\na,-50\nb,c,-60\n", "row 3 has 3 cells"),
        ('room,AP1\n"a,-50\nb,-60\nc,-70\n', "row 2 opens a quote"),
        ("x,y,AP1\n1,2,-50\n3,,-60\n", "row 3 has only one"),
        ('x,y,AP1\n"1,234",2,-50\n', "thousands"),
        ("time,AP1\n01/02/2024 10:00,-50\n02/01/2024 10:00,-50\n", "day or its month"),
        ("lat,lon,AP1\n48.1,11.5,-50\n1,2,-50\n", "over 50 km"),
        ("-64,-56,1\n-68,-57,1\n", "--no-header"),
        (f"bssid,rssi\n{A},-50\n{A},-51\n{B},-60\n{B},-61\n", "does not tell its scans apart"),
        ("time,ssid,rssi\n1,home,-50\n", "BSSID"),
        (f"1: Home (-53)* {A}\n2: Work (-60)* {B}\n", "form that cwtloc does not know"),
        ("room,AP1\n", "no scans"),
        ("", "empty"),
        ('{"f":"a","s":{}}\n{"f":', "line 2 is not valid JSON"),
        ('{"f":"a","s":{"wifi":{"a":"-50"}}}', "line 1 is not a FIND scan"),
    ],
)
def test_what_is_ambiguous_is_refused_with_file_and_cause(read, text, words):
    with pytest.raises(UserError, match=f"survey0.csv.*{words}"):
        read(text)


@pytest.mark.parametrize(
    ("archive", "member", "loader", "query"),
    [
        (public.UJI, "validationData.csv", public.uji, "part == 'test'"),
        (public.WIFINE, "test/test_4_1.csv", public.wifine, "visit == 'test_4_1'"),
    ],
)
def test_public_files_read_as_their_loaders_give_them(data_folder, read, archive, member, loader, query):
    survey, whole = read(archive.read(member)[member].getvalue()), loader()
    expected = whole.take(whole.labels.eval(query).to_numpy())
    assert set(survey.access_points) == set(expected.access_points)
    np.testing.assert_array_equal(survey.readings(expected.access_points), expected.rssi)
    assert not survey.has("room")
    assert survey.labels["floor"].tolist() == expected.labels["floor"].tolist()
    np.testing.assert_allclose(survey.coordinates(), expected.coordinates())


def test_old_and_new_find_dumps_agree(find3):
    new, old = (
        reading.survey for reading in read_files([find3 / "learn.jsons", find3 / "learn-old.jsons"], ReadOptions())
    )
    np.testing.assert_array_equal(old.readings(new.access_points), new.rssi[:20])
    pd.testing.assert_frame_equal(old.labels, new.labels[:20])


def test_names_that_are_not_macs_stay_as_typed():
    assert canonical_identifier(" Home-WiFi ") == "Home-WiFi"
    assert canonical_identifier("0:B:C:d:e:F") == "00:0b:0c:0d:0e:0f"


def test_dates_that_a_spreadsheet_turned_into_numbers(read):
    assert read("time,AP1\n45244.9259259259,-50\n45244.9259375,-51\n").labels["time"].tolist() == [1.7e9, 1.7e9 + 1]
    assert read("time,AP1\n45244.5,-50\n45246.25,-51\n").labels["time"].tolist() == [45244.5, 45246.25]


@pytest.mark.parametrize(
    "day", ["2026-12-13", "2026/12/13", "13.12.2026", "12/13/2026", "13-12-26", "13-Dec-2026", "December 13 2026"]
)
def test_the_only_column_of_dates_is_the_time_whatever_its_name(read, day):
    survey = read(f"Wann,AP1\n{day} 10:00:00,-50\n{day} 10:00:05,-51\n")
    assert survey.labels["time"].tolist() == [1_797_156_000, 1_797_156_005]


def test_an_empty_row_among_bare_readings_is_a_scan_that_heard_nothing(read):
    np.testing.assert_array_equal(read("AP1,AP2\n-50,\n\n,\n,-60\n").rssi, [[-50, NAN], [NAN, NAN], [NAN, -60]])


def test_a_filler_is_found_above_a_real_weaker_reading(read):
    survey = read("AP1,AP2\n-101,-100\n" + "-60,-100\n-100,-70\n" * 3)
    np.testing.assert_array_equal(survey.rssi[:3], [[-101, NAN], [-60, NAN], [NAN, -70]])


def test_scan_numbers_that_start_again_on_another_day(read):
    rows = [f"2024-03-01 10:00,1,{A},-50", f"2024-03-09 10:00,1,{A},-60", f"2024-03-01 10:01,1,{B},-70"]
    survey = read("\n".join(["time,scan,bssid,rssi", *rows]))
    np.testing.assert_array_equal(survey.rssi, [[-50, -70], [-60, NAN]])


def test_a_saved_index_above_mapped_columns(read):
    survey = read(f",n,addr,pwr\n0,0,{A},-50\n1,0,{B},-60\n", columns={"n": "scan", "addr": "bssid", "pwr": "rssi"})
    assert survey.rssi.tolist() == [[-50, -60]]


def test_another_sensor_among_named_aps_and_floors_that_are_missing(read):
    survey = read("AP1,AP2,AP3,AP4,flux,floor\n-50,-51,-52,-53,-41,NA\n-50,-51,-52,-53,-42,2\n")
    assert len(survey.access_points) == 4
    assert survey.labels["floor"].isna().tolist() == [True, False]


@pytest.mark.parametrize("name", ["time_ms", "timestamp"])
def test_milliseconds_into_a_walk_are_one_visit(read, name):
    assert read(f"{name},AP1\n" + "".join(f"{3000 * n},-50\n" for n in range(12))).visits().max() == 0
