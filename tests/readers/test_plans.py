"""The plan that `inspect` shows, and that the advice of each refusal works when it is followed."""

import json
import re
import shlex

import pytest

from cwtloc import read
from tests.readers.test_options import workbook

A, B, C = (f"aa:bb:cc:dd:ee:0{number}" for number in (1, 2, 3))
OPTION = re.compile(r"(--no-header|--bluetooth)|(--[a-z-]+) ('.*?'|[\w.=:-]*\w)")


@pytest.fixture
def followed(cwtloc):
    """Inspects a file, and adds the options of each refusal, but for those that it offers in their place."""

    def run(path, *options):
        for _ in range(3):
            try:
                return json.loads(cwtloc("inspect", path, "--json", *options).out), options
            except SystemExit as refusal:
                advice = re.split(r", or (?=--)|, (?=--)", str(refusal).partition(" To read only")[0])[0]
            found = [
                word for each in OPTION.findall(advice) if "NAME" not in each[2] for word in shlex.split(" ".join(each))
            ]
            assert found, advice
            options = (*options, *found)
        raise AssertionError(advice)

    return run


def rows(header, row, count=12):
    return "\n".join([header, *map(row, range(count))]) + "\n"


# Each with its scans and access points once the advice is followed, and the option that must have been named.
REFUSED = [
    (rows("time,room,mac,rssi", lambda n: f"{n // 3 * 5},{'abc'[n % 3]},{A},{-50 - n % 7}"), 4, 3, "room=receiver"),
    ("45,52,1\n47,55,1\n60,51,2\n", 3, 2, "--no-header --strengths"),
    ("0,1,2\n-50,-60,0\n-55,-61,1\n", 2, 2, "2=ignore"),
    ({"Zigbee": [-41, -42], "WiFi": [-51, -52]}, 2, 2, "--sheet WiFi"),
    ({"BLE": [41, 42], "WiFi": [51, 52]}, 2, 2, "--sheet WiFi --strengths unsigned"),
    ("-51,-61,1.5,2\n-52,-62,2.5,2\n", 2, 2, "--no-header"),
    (
        rows(f"{A},40,10:00:00", lambda n: f"{(B, A)[n % 2]},{50 + n},10:00:{(n + 1) // 2 * 5:02}", 11),
        6,
        2,
        "--no-header --strengths",
    ),
    ("AP1,AP2\n51,61\n52,62\n53,63\n", 3, 2, "--strengths"),
    ("Home,Work\n51,61\n52,62\n53,63\n", 3, 2, "--strengths"),
    ("AP1,AP2,AP3\n-51,-61,3\n-52,-62,4\n-53,-63,5\n", 3, 2, "AP3=ignore"),
    ("AP1,AP2\n-51,off\n-52,on\n", 2, 1, "AP2=ignore"),
    ("time,AP1\n01/02/2024 10:00,-51\n02/01/2024 10:00,-52\n", 2, 1, "--dates"),
    ("time,AP1\nmorning,-51\nlater,-52\n", 2, 1, "time=ignore"),
    ("time,AP1\n1.7E+09,-51\n1.7E+09,-52\n", 2, 1, "time=ignore"),
    ("x (px),y (px),AP1\n10,20,-51\n", 1, 1, "--unit"),
    ("x,AP1\n10,-51\n", 1, 1, "x=ignore"),
    ("lat,lon,AP1\n4,11,-50\n1,2,-50\n", 2, 1, "lon=x --column lat=y"),
    ("E,N,AP1\n35.00001,139.10001,-50\n35.00041,139.10031,-60\n".replace("E,N", "pos_x,pos_y"), 2, 1, "pos_x=latitude"),
    ("time,Network Name (SSID),SSID,rssi\n1,a,home,-51\n", 1, 1, "SSID=bssid"),
    ("room_name,Place name,label,AP1\na,,x,-51\na,,y,-52\n", 2, 1, "room_name=room"),
    ("ble_1,ble_2\n-50,-60\n", 1, 2, "--bluetooth"),
    (f"type,mac,rssi\nBLE,{A},-50\nBLE,{B},-60\n", 1, 2, "--bluetooth"),
    (f"scan,bssid,rssi,age\n1,{A},-50,new\n1,{B},-60,old\n", 1, 2, "age=ignore"),
    (rows("time,Sender,rssi", lambda n: f"{n // 3 * 5},{'abc'[n % 3]},{-50 - n % 7}"), 4, 3, "Sender=bssid"),
    (rows("sample,bssid,rssi", lambda n: f"{n},{(A, B, C)[n % 3]},{-50 - n}"), 4, 3, "sample=ignore"),
    (rows("scan,bssid,rssi", lambda n: f"1,{(A, B, C)[n % 3]},{-50 - n}"), 4, 3, "scan=ignore"),
    (rows("n,a,b,c", lambda n: f"{n // 3},{(A, B, C)[n % 3]},{-50 - n % 7},{-80 - n % 5}"), 4, 3, "b=rssi"),
    (
        rows("t,a,b,rssi", lambda n: f"{n // 4 * 5},{(A, B)[n % 2]},c1:00:00:00:00:0{n // 2 % 2},-5{n % 9}"),
        6,
        2,
        "a=receiver --column b=device",
    ),
    (rows("scan,hw,rssi", lambda n: f"{n // 2},aa:00:00:00:00:{n:02},-50", 24), 12, 24, "hw=bssid"),
]


@pytest.mark.parametrize(("content", "scans", "access_points", "named"), REFUSED, ids=[each[-1] for each in REFUSED])
def test_the_advice_of_a_refusal_works(followed, saved, tmp_path, content, scans, access_points, named):
    summary, options = followed(
        saved(content) if isinstance(content, str) else workbook(tmp_path / "a.xlsx", **content)
    )
    assert named in " ".join(options)
    assert (summary["scans"], summary["access_points"]) == (scans, access_points)


# Files that once were read wrongly, with the scans and access points that they hold.
KNOWN = {
    "airodump_stations.csv": (1, 5),
    "coordinates_unrecognised.csv": (24, 3),
    "headerless_long_percent.csv": (9, 6),
    "listed_cells_ssid_digits.csv": (40, 6),
    "quartile_columns.csv": (24, 3),
    "radiomap_x_is_latitude.txt": (24, 6),
    "rsslog_longitude_like_dbm.txt": (24, 6),
    "settings_sheet.xlsx": (20, 3),
    "twelve_digit_coordinate.csv": (24, 4),
    "twelve_digit_coordinates_both.csv": (40, 4),
    "twelve_digit_date.csv": (40, 4),
    "twelve_digit_time.csv": (40, 4),
    "wifi_and_ble_lists.json": (12, 6),
}


@pytest.mark.parametrize("name", KNOWN)
def test_sample_files(followed, data_folder, name):
    if not (path := data_folder.parent / "files" / name).exists():
        pytest.skip("the sample files are not beside CWTLOC_DATA")
    summary, _ = followed(path)
    assert (summary["scans"], summary["access_points"]) == KNOWN[name]


def test_inspect_shows_the_plan_and_who_settled_each_part(cwtloc, saved):
    text = rows(
        "My survey\nwhen;Zimmer;room;hw;RSSI;chan", lambda n: f"{1_800_000_000 + n // 2};Bad;x;{(A, B)[n % 2]};-50;6"
    )
    arguments = ["inspect", saved(text, "a.csv"), saved(text, "b.csv"), "--column", "Zimmer=room"]
    (plan,) = json.loads(cwtloc(*arguments, "--json").out)["plan"]
    assert (len(plan["files"]), plan["header_row"], plan["scans"], plan["units"]["rssi"]) == (2, 2, "time", "dBm")
    assert [tuple(column.values()) for column in plan["columns"]] == [
        ("when", "time", "values"),
        ("Zimmer", "room", "option"),
        ("room", "ignore", "name"),
        ("hw", "bssid", "values"),
        ("RSSI", "rssi", "name"),
        ("chan", "ignore", "values"),
    ]
    shown = " ".join(cwtloc(*arguments).out.split())
    assert "separated by semicolons" in shown
    assert "Room 'Zimmer', as you said" in shown


def test_what_the_user_names_wins(saved):
    text = f"x,y,lat,lon,{A},{B},noise\n1,2,48.1,11.5,-50,-1,-90\n3,4,48.1001,11.5,-55,-2,-91\n"
    survey = read(saved(text), columns={"lat": "latitude", "lon": "longitude", B: "floor", "noise": "ap"})
    assert (survey.degrees, survey.access_points, survey.labels["floor"].tolist()) == (True, (A, "noise"), ["-1", "-2"])
    dotted = saved("time,AP1\n01.02.2024 10:00,-50\n01.03.2024 10:00,-51\n")
    assert read(dotted, dates="month-first").labels["time"].diff()[1] == 86_400
    assert read(saved("Signal %,AP2 %\n60,70\n"), strengths="unsigned", columns={"signal %": "ap"}).heard.dbm[0] == -60


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            "x,y,z,AP1\n1,1,0,-50\n1,1,3.2,-60\n",
            "'z' is ignored, but it has 2 levels. If they are floors, use --column z=floor.",
        ),
        ("x,y,z,AP1\n1,1,1.1,-50\n1,1,1.4,-60\n1,1,4.3,-60\n", "add a column `floor`"),
        (
            "Rechts,Hoch,AP1\n1,2,-50\n3,4,-60\n",
            "(Rechts, Hoch) holds that, name it with --column NAME=room, or with --column NAME=x",
        ),
    ],
)
def test_a_label_that_goes_unused_is_pointed_out(saved, text, advice):
    assert advice in " ".join(read(saved(text)).notes)


def test_the_height_of_a_hand_is_no_floor(saved):
    assert not read(saved("x,y,z,AP1\n1,1,0.8,-50\n1,1,1.6,-60\n")).notes


@pytest.mark.parametrize("text", ["room,AP1,AP2\nden,,\nloft,100,100\n", "scan,room,bssid,rssi\n1,den,,\n2,den,,\n"])
def test_a_survey_that_heard_nothing_is_told_so(refused, saved, text):
    assert "has 2 scans, but none heard an access point" in refused("inspect", saved(text))
