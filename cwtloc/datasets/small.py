"""Nine small public surveys, each with its authors' own test set. docs/data.md gives their licences and credits."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from cwtloc.checks import checked
from cwtloc.datasets.archives import Archive
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.scan import is_reading
from cwtloc.survey.survey import Survey, merge
from cwtloc.survey.walkable import Walkable

WARSAW_FEIT = Archive(
    "warsaw-feit.zip",
    "https://github.com/marckolak/dae-fingerprints-2025/archive/2f9a81037817c6f2b2643b3d5945124aeebf8ded.zip",
    r"robot_fingerprints\.csv|signatures_user\.csv",
    "91038f701da686d59fdb6be7d140b01a92300e122cb00b5175c9e6795ed63882",
)
WARSAW_FLAT = Archive(
    "warsaw-flat.zip",
    "https://github.com/marckolak/ble-rss-fingerprints-calib2021/archive/0a69aaa7006909d3f8f9f3a14fcba9405d404fa5.zip",
    r"calibration_df\.csv|test_robot_df\.csv|layout\.csv",
    "7e305ba4b91faec1fe491e6d76fd25a9b8b34419a0dd03fdaa9e37dff2c58dad",
)
OPENHPS = Archive(
    "openhps.zip",
    "https://github.com/OpenHPS/openhps-fingerprinting/archive/048080f05fc51fc4e0f1891f2207ee2b318ee55b.zip",
    r"OpenHPS-2021-02/\w+/raw/(?:wlan|ble)_fingerprints\.csv|OpenHPS-2020-04/(?:train|test)_data\.csv",
    "f5d394774877d219a82c67837de0dc6bb2e6c32a7bee3946c7b2581a68ae494a",
)
FENG = Archive(
    "feng.zip",
    "https://github.com/Fx386483710/WiFi_RSS_RTT_Dataset_for_Model_Selection/archive/"
    "48e41763ff1dc37aed1746be82f8d073531d9b82.zip",
    r"data/database_(?:lecture_theatre|corridor|office)_(?:train|test)\.csv",
    "d0a31652575315992a4344983a38de6a259a93a612d32a762097e3bdafa8192b",
)
BOGAZICI = Archive(
    "bogazici.zip",
    "https://github.com/philotuxo/Position-Annotated-BLE-RSSI-Dataset/archive/"
    "77474b69dc7d73fc5b07b74d7b4b65f3235a663e.zip",
    r"hst/set_[12]/[^/]+\.mbd|trk/[^/]+_all_sensors\.mbd|occ/tetam_0\.2\.occ",
    members_sha256="",
)
BOGAZICI_PARSED_DIGEST = "869c193b17db51ef"
STAY_S = 60  # of each of its points; the publisher's files run on for half an hour
DRIVE_GAP_S = 60  # between two drives of the flat's robot


class Tables(NamedTuple):
    """A survey as two tables with a row per scan.

    Attributes:
        files: With `{}` for each of `parts`, which are the training scans and the test scans.
        strengths: A pattern for the names of the APs' columns.
        time: The column of times, and the seconds in its unit.
    """

    archive: Archive
    files: str
    strengths: str
    parts: tuple[str, str] = ("train", "test")
    metres_per_unit: float = 1.0
    time: tuple[str, float] | None = None


_OPENHPS_FILES, _OPENHPS_TIME = "OpenHPS-2021-02/{}/raw/", ("TIMESTAMP", 1e-3)
TABLES = {
    "warsaw_feit": Tables(WARSAW_FEIT, "{}.csv", ":", ("robot_fingerprints", "signatures_user")),
    "warsaw_flat": Tables(WARSAW_FLAT, "{}_df.csv", "^rssi_", ("calibration", "test_robot"), time=("ts", 1e-9)),
    "openhps_wifi": Tables(OPENHPS, f"{_OPENHPS_FILES}wlan_fingerprints.csv", "^WAP_|:", time=_OPENHPS_TIME),
    "openhps_ble": Tables(OPENHPS, f"{_OPENHPS_FILES}ble_fingerprints.csv", "^BEACON_", time=_OPENHPS_TIME),
    "openhps_room": Tables(OPENHPS, "OpenHPS-2020-04/{}_data.csv", "^WAP_|^BEACON_", metres_per_unit=0.01),
    "feng_theatre": Tables(FENG, "data/database_lecture_theatre_{}.csv", "RSS", metres_per_unit=0.6),
    "feng_corridor": Tables(FENG, "data/database_corridor_{}.csv", "RSS", metres_per_unit=0.6),
    "feng_office": Tables(FENG, "data/database_office_{}.csv", "RSS", metres_per_unit=0.6),
}


def _survey(name: str, readings: pd.DataFrame, labels: pd.DataFrame) -> Survey:
    """Values that are no readings, such as 100 and −200, are unheard."""
    rssi = readings.where(is_reading(readings)).to_numpy(np.float32)
    return Survey(rssi, map(canonical_identifier, readings.columns), labels, name)


@lru_cache(maxsize=1)
@checked
def tabled(name: Literal[*TABLES]) -> Survey:  # type: ignore[valid-type]
    """One of `TABLES`, in metres."""
    tables, parts = TABLES[name], []
    files = tables.archive.read()
    for part, filename in zip(("train", "test"), tables.parts, strict=True):
        table = pd.read_csv(files[tables.files.format(filename)])
        labels = (table.rename(columns=str.lower)[["x", "y"]] * tables.metres_per_unit).assign(part=part)
        if tables.time:
            labels["time"] = table[tables.time[0]] * tables.time[1]
        parts.append(_survey(name, table.filter(regex=tables.strengths), labels))
    return merge(parts)


def warsaw_flat() -> Survey:
    """Six receivers hear a tag on a robot. Each drive is a visit."""
    survey = tabled("warsaw_flat")
    drives = (survey.labels["time"].diff().abs() > DRIVE_GAP_S).cumsum()
    walls = pd.read_csv(WARSAW_FLAT.read("layout")["layout.csv"]).to_numpy()
    return replace(survey, labels=survey.labels.assign(visit=drives), walkable=(Walkable.drawn([(walls, True)]),))


def bogazici_packets() -> pd.DataFrame:
    """A row for each packet: its `time`, `receiver` and `dbm`, and the beacon's `x`, `y`, `visit` and `part`."""
    files, logs = BOGAZICI.read(), []
    for name in filter(lambda name: name.endswith(".mbd"), files):
        packets = pd.read_csv(files[name], header=None).rename(columns={0: "time", 1: "receiver", 3: "dbm"})
        if name.startswith("hst"):  # hst/SET/SENSOR_X_Y_Z.mbd
            x, y = map(float, name.split("_")[-3:-1])
            packets = packets[packets["time"] < packets["time"].min() + STAY_S]
            labels = {"x": x, "y": y, "visit": name.split("/")[1], "part": "train"}
        else:
            walk = name.removeprefix("trk/").removesuffix("_all_sensors.mbd")
            labels = {"x": packets[4], "y": packets[5], "visit": walk, "part": "test"}
        receivers = packets["receiver"].astype(str).str.zfill(12)
        logs.append(packets[["time", "dbm"]].assign(receiver=receivers, **labels))
    return pd.concat(logs).loc[lambda packets: is_reading(packets["dbm"])]


@lru_cache(maxsize=1)
def bogazici() -> Survey:
    """Twelve receivers hear a beacon. A scan is one second's mean of their packets."""
    log = bogazici_packets()
    scans = [log["part"], log["visit"], (log["time"] // 1).rename("second")]
    readings = log.groupby([*scans, "receiver"])["dbm"].mean().unstack()
    survey = _survey("bogazici", readings, log.groupby(scans)[["x", "y"]].mean().round(3).reset_index())
    survey = replace(survey, labels=survey.labels.rename(columns={"second": "time"}))
    if survey.digest() != BOGAZICI_PARSED_DIGEST:
        raise BOGAZICI.damaged()
    return replace(survey, walkable=(_occupancy(BOGAZICI.read("occ")["occ/tetam_0.2.occ"].getvalue().decode()),))


def _occupancy(text: str) -> Walkable:
    """Its README says that 1 is walkable, but the desks are 1, and the points of the aisles are 0."""
    (_, cell_m), *cells = (list(map(json.loads, line.split("::"))) for line in text.splitlines())
    indices = (np.array([position for position, _ in cells]) / cell_m).round().astype(int)
    grid = np.zeros(indices.max(axis=0) + 1, bool)
    grid[*indices.T] = [not occupied for _, occupied in cells]
    return Walkable.of(grid, (-cell_m / 2, -cell_m / 2), (cell_m, cell_m))
