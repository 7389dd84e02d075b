"""Damaged rows, and tables whose scans are laid out in less usual ways."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cwtloc import read
from cwtloc.errors import UserError

NAN = np.nan
A, B, C = (f"aa:bb:cc:dd:ee:0{number}" for number in (1, 2, 3))
same = np.testing.assert_array_equal


GOOD_ROWS = [f"{number},hall,{number},0,{-50 - number},-70" for number in range(8)]


@pytest.mark.parametrize(
    "row",
    [
        "3,hall,3,0,-53,-704,hall,4,0,-54,-70",
        "3,hall,3,0,-5o,-70",
        "3,hall,3,0,-530,-70",
        "3,hall,3,,-53,-70",
        "rst:0x1 (POWERON_RESET),boot:0x13",
        "3,hall,3,0,-5\0\0\0\0,-70",
    ],
)
def test_a_damaged_row_is_named_and_skipped(saved, row):
    def text(count):
        return "\n".join(["time,room,x,y,AP1,AP2", *GOOD_ROWS[:3], *[row] * count, *GOOD_ROWS[3:], ""])

    survey = read(saved(text(1)))
    assert survey.rssi[:, 0].tolist() == list(range(-50, -58, -1))
    assert re.search(r"skipped 1 damaged row\. Row 5", " ".join(survey.notes))
    with pytest.raises(UserError, match="row 5"):
        read(saved(text(4)))


def test_a_damaged_time_takes_its_whole_scan(saved):
    rows = [
        f"{'2024-03-0x' if scan == 2 else f'2024-03-01 10:00:0{scan}'},{mac},-50" for scan in range(5) for mac in (A, B)
    ]
    survey = read(saved("\n".join(["time,bssid,rssi", *rows])))
    assert survey.rssi.shape == (4, 2)
    assert "2 damaged rows (6, 7)" in survey.notes[0]


@pytest.mark.parametrize(
    "extra", [(",-,-,-", ""), ("name,dBm,dBm,dBm", ""), ("", "Average,-55,-60,-70\nMade with Tool 2\n")]
)
def test_units_and_totals_are_no_scans(saved, extra):
    survey = read(saved(f"room,AP1,AP2,AP3\n{extra[0]}\nden,-50,-60,-70\nloft,-,-,-\n{extra[1]}"))
    assert survey.labels["room"].tolist() == ["den", "loft"]


@given(
    st.lists(st.lists(st.integers(0, 11), max_size=3, unique=True), min_size=1, max_size=8), st.booleans(), st.randoms()
)
def test_readings_without_scan_numbers_are_cut_into_their_scans(misses, timed, random):
    """Twelve APs, of which each scan misses a few of the weaker nine."""
    rssi = np.array(
        [
            [NAN if ap in missed and ap > 2 else -40 - 4 * ap - random.randint(0, 3) for ap in range(12)]
            for missed in misses
        ]
    )
    scans, aps = np.nonzero(~np.isnan(rssi))
    table = pd.DataFrame({"bssid": [f"AP{ap}" for ap in aps], "rssi": rssi[scans, aps]})
    if timed:
        table["time"] = 1.7e9 + 4 * scans + 0.003 * aps
    same(read(table).readings([f"AP{ap}" for ap in range(12)]), rssi)


def test_a_scanner_that_lists_each_ap_twice_and_times_in_minutes(saved):
    def text(times):
        rows = [f"{time},{mac}:,{dbm - step}" for time in times for mac, dbm in ((A, -50), (B, -60)) for step in (1, 0)]
        return "\n".join(["Time,BSSID,RSSI(dBm)", *rows])

    same(read(saved(text(["10:00:01", "10:00:05"]))).rssi, [[-50, -60]] * 2)
    with pytest.raises(UserError, match="does not tell its scans apart"):
        read(saved(text(["10:00", "10:01"])))


@pytest.mark.parametrize(
    "text",
    [
        f"n,wifi_addr,chan,pwr\n1,{A},1,-50\n1,{B},6,-60\n2,{A},1,-55\n2,{B},6,-65\n",
        f"bssid1,rssi1,bssid2,rssi2,bssid3,rssi3\n{A},-50,{B},-60,,\n{B},-65,{A},-55,,\n",
        f'room,heard\nden,"{A}=-50dBm, {B}=-60dBm"\nden,"{ {B: -65, A: -55} }"\n',
        f'# notes\n{{"wifi": {{"{A}": -50, "{B}": -60}}}}\n// lunch\n{{"wifi": {{"{A}": -55, "{B}": -65}}}}\n',
        f"scan,bssid,rssi\n1,{A},－５０\n1,{B},-60\nrebooting\n2,{A},-55\n2,{B},-65\n",  # noqa: RUF001
        f"bssid,first,second\n{A},-50,-55\n{B},-60,-65\n",
        f'macs,levels\n"{A};{B}","[-50, -60]"\n"{B};{A}","[-65, -55]"\n',
        f"scan,bssid,rssi,level\n1,{A},-50,4\n1,{B},-60,3\n2,{A},-55,4\n2,{B},-65,2\n",
        f"{A} mean,{A} std,{B} mean,{B} std\n-50,2,-60,3\n-55,1,-65,4\n",
        f"{A},{B},{C}\n-50,-60,-1\n-55,-65,-1\n",
        f"# {A} {B}\n-50 -60\n-55 -65\n",
        f"{A}  {B}\n-50  -60\n-55  -65\n",
    ],
)
def test_other_layouts(saved, text):
    survey = read(saved(text))
    same(survey.readings(sorted(survey.heard_access_points())), [[-50, -60], [-55, -65]])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,device,rssi", "{time},{ap},{dbm}"),
        ("time,device name,hw,rssi", "{time},Beacon {number},{ap},{dbm}"),
        ("time,uuid,minor,rssi", "{time},f7826da6,{number},{dbm}"),
        ("time,major,minor,rssi", "{time},{number},1,{dbm}"),
        ("time,bssid,rssi_min,rssi_mean,rssi_max", "{time},{ap},-99,{dbm},-30"),
        ("time,bssid,rssi,x,y,room", "{time},{ap},{dbm},{number},{number},Room {number}"),
        ("time,sensor,mac,rssi", "{time},pi{number},c1:00:00:00:00:01,{dbm}"),
        ("time,device,mac,rssi", "{time},pi{number},c1:00:00:00:00:01,{dbm}"),
        ("time,sensor,mac,rssi", "{time},wifi,{ap},{dbm}"),
        ("time,bssid,rssi", "Tue Nov 14 22:13:{time} CET 2023,{ap},{dbm}"),
        ("time,bssid,rssi", "2023-11-14 22:13:{time}:250,{ap},{dbm}"),
        ("time,bssid,rssi", "14-11-2023_22-13-{time},{ap},{dbm}"),
    ],
)
def test_the_whole_column_shows_which_one_names_the_access_points(saved, header, row):
    rssi = [[-50 - scan % 3, -60 - scan % 2, -70] for scan in range(4)]
    rows = [
        row.format(time=10 + 5 * scan, ap=(A, B, C)[number], number=number, dbm=dbm)
        for (scan, number), dbm in np.ndenumerate(rssi)
    ]
    same(read(saved("\n".join([header, *rows]))).rssi, rssi)


def test_a_second_table_with_other_columns_is_refused(saved):
    with pytest.raises(UserError, match="row 10 is another header"):
        read(saved("room,AP1,AP2\n" + "den,-50,-60\n" * 8 + "room,AP2,AP1\n" + "hall,-50,-60\n" * 8))


def test_a_room_that_is_merged_over_its_rows(tmp_path):
    index = pd.MultiIndex.from_product([["den", "hall"], [1, 2]], names=["room", "n"])
    pd.DataFrame({"AP1": [-50, -51, -60, -61]}, index).to_excel(tmp_path / "a.xlsx", startcol=1, startrow=2)
    assert read(tmp_path / "a.xlsx").labels["room"].tolist() == ["den", "den", "hall", "hall"]


def test_other_sensors_fractions_among_whole_readings_are_no_access_points(saved):
    survey = read(saved("Mx,Home,Work\n-20.31,-50,-60\n-24.87,-55,-61\n"))
    assert survey.access_points == ("Home", "Work")


def test_pairs_without_a_header(saved):
    survey = read(saved(f"den,{A},-50,{B},-60\nloft,{C},-40,{B},-65,{A},-70\n"), no_header=True, columns={1: "room"})
    same(survey.readings([A, B, C]), [[-50, -60, NAN], [-70, -65, -40]])


def test_a_scan_whose_rows_cross_a_second(saved):
    rows = [f"{1_700_000_000 + 5 * scan + (mac == C)},{mac},-50" for scan in range(4) for mac in (A, B, C)]
    same(read(saved("\n".join(["time,bssid,rssi", *rows]))).rssi, np.full((4, 3), -50))


@pytest.mark.parametrize(("last", "cause"), [("8,hall,8,0,-58,-7", "looks cut off"), ("8,hall,8,0,-5", "is cut short")])
def test_a_last_row_that_was_cut_off_is_skipped(saved, last, cause):
    survey = read(saved("\n".join(["time,room,x,y,AP1,AP2", *GOOD_ROWS, last])))
    assert (len(survey), survey.heard.dbm.max()) == (8, -50)
    assert cause in " ".join(survey.notes)


def test_a_strong_last_reading_stays(saved):
    assert read(saved("room,AP1\na,-50\na,-71\nb,-22")).heard.dbm.tolist() == [-50, -71, -22]


def test_one_damaged_json_line_costs_one_scan_however_many_readings_it_has(saved):
    heard = {f"AP{number}": -50 - number for number in range(8)}
    lines = (json.dumps({"x": None if line == 5 else line, "y": 1, "wifi": heard}) for line in range(24))
    survey = read(saved("\n".join(lines)))
    assert survey.labels["x"].tolist() == [*range(5), *range(6, 24)]
    assert "Row 6 has only one" in survey.notes[0]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_a_table_as_r_writes_it(saved, separator):
    rows = ['"room"|"AP1"|"AP2"', '"1"|"living room"|-50|NA', '"2"|"den"|-55|-65', '"3"|"den"|NA|-66']
    survey = read(saved("\n".join(rows).replace("|", separator)))
    same(survey.rssi, [[-50, NAN], [-55, -65], [NAN, -66]])
    assert survey.labels["room"].tolist() == ["living room", "den", "den"]


def test_digits_in_a_listed_ssid_are_no_strength(saved):
    keyed = str([{"mac": A, "ssid": "Laser-42-Jet", "rssi": -73, "noise": -95}, {"mac": B, "rssi": -60, "noise": -92}])
    for cell in (keyed, f"{A} Laser-42-Jet -73; {B} x -60", f"-73 {A}; -60 {B}"):
        same(read(saved(f'room,heard\nden,"{cell}"\n')).readings([A, B]), [[-73, -60]])


@pytest.mark.parametrize("stem", ["north", A])
def test_statistics_beside_a_reading_are_no_access_points(saved, stem):
    survey = read(saved(f"{stem}_rssi,{stem}_q25,{stem}_median,{stem}_p75\n-50,-55,-49,-45\n-60,-65,-58,-55\n"))
    same(survey.rssi, [[-50], [-60]])


def test_a_longitude_of_a_strengths_size_is_no_access_point(saved):
    rows = "".join(f"45.50{row}1,-73.60{row}2,-5{row},-6{row}\n" for row in range(5))
    assert read(saved(rows), no_header=True).access_points == ("column 3", "column 4")


def test_two_radios_lists_under_different_keys_are_one_scan(saved):
    packets = [{"address": C, "rssi": -70 - packet, "time": packet} for packet in range(3)]
    scans = [{"x": x, "y": 0, "bleList": packets, "wifiList": [{"mac": A, "rssi": -50, "time": 7}]} for x in (1, 2)]
    same(read(saved(json.dumps(scans))).rssi, [[-50]] * 2)
    same(read(saved(json.dumps(scans)), bluetooth=True).readings([A, C]), [[-50, -70]] * 2)


def test_times_in_whole_minutes_do_not_make_the_scans(saved):
    rows = [f"10:0{scan // 2},{mac},{-50 - scan}" for scan in range(4) for mac in (A, B, C)]
    same(read(saved("\n".join(["time,bssid,rssi", *rows]))).rssi, [[-50 - scan] * 3 for scan in range(4)])
