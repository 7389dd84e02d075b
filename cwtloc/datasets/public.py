"""Loaders for the public surveys. docs/data.md gives their licences and credits."""

import io
import json
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from cwtloc.checks import checked
from cwtloc.datasets.archives import Archive
from cwtloc.readers.content import read_content
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError
from cwtloc.survey.survey import Survey, merge
from cwtloc.survey.walkable import Walkable

UJI = Archive(
    "ujiindoorloc.zip",
    "https://archive.ics.uci.edu/static/public/310/ujiindoorloc.zip",
    r"(?:training|validation)Data\.csv",
    "4e88953992158feca6f010afdca7ca854fae2952af2c4c3e70c717ea40512215",
)
UCI = Archive(
    "uci-wireless.zip",
    "https://archive.ics.uci.edu/static/public/422/wireless+indoor+localization.zip",
    r"wifi_localization\.txt",
    "0a28d95f7a116ed664ffc46f4ed4858afaa4f339b42c26b12e8f3236052a2f92",
)
TAMPERE = Archive(
    "tampere.zip",
    "https://zenodo.org/records/1001662/files/DISTRIBUTED_OPENSOURCE_version2.zip?download=1",
    r"(?:Training|Test)_(?:rss|coordinates|device|date)_21Aug17\.csv",
    "8687c85386e0e4a5dc6b6ff727a5ae07f7c90a169388c42e8a2eb3c2f012d735",
)
LIBRARY = Archive(
    "uji-library.zip",
    "https://zenodo.org/records/3748719/files/UJI_LIB_DB_v2.2.zip?download=1",
    r"\d\d/(?:trn|tst)\d\d(?:rss|crd|tms)\.csv",
    "241ec938b3e57a42de17bd05aac1e6f69af4678cdd74e152e0a1b69d7b3263d4",
    other_release_sha256="0a74d814be48359dc4b9f7aee26cf8905574d4999db722aa477cfd571a2ce505",
)
WIFINE = Archive(
    "wifine.zip",
    "https://github.com/IS2AI/WiFine/archive/53b4b72be259fa7c954662845d53adcfe94d2951.zip",
    r"(?:train/train|val/val|test/test)_\w+\.csv",
    "260b8c614125bc9c493ee9216060ee07eb84f10cd8850d5824e8a03d359d7e57",
)
MALL = Archive(
    "mall.zip",
    "https://github.com/location-competition/indoor-location-competition-20/archive/"
    "8ab177cd7be2700442714b7d13fa452bedc685f5.zip",
    r"site1/\w+/(?:path_data_files/\w+\.txt|floor_info\.json|geojson_map\.json)",
    members_sha256="",
    smaller_than=4 * 2**20,
    large_size="over 1.4 GB",
)
MALL_PARSED_DIGEST = "69f5abf4ffe7def6"
ROBOT = Archive(
    "robot.zip",
    "https://github.com/kmliy901054/cv2x-wifi-fingerprint/archive/2b791bf918924e73713617b684ca9d797e12ed04.zip",
    r"wifi/wifi_202605(?:17_(?:101315|102042|102818|110630)|23_(?:230547|231102))\.jsonl",
    "31d1a25e9736c84a27c138f552521ba28aec0a755ef04391c0cc06f0ed609f27",
)
DSI = Archive(
    "dsi.zip",
    "https://github.com/darwinquezada/SURIMI/archive/d8fa76a3502b1697a5b03aa4639bf1991b0f6c3c.zip",
    r"original_datasets/DSI1\.mat",
    "2d0546399ebb1789a7a8fbe0fdb6f31791ca05a6444b17716f68bbdc3af062aa",
)

TAMPERE_FLOOR_HEIGHT_M = 3.7
LIBRARY_MONTHS = range(1, 26)
Month = Annotated[int, Field(ge=LIBRARY_MONTHS[0], le=LIBRARY_MONTHS[-1])]


def _survey(name: str, readings: pd.DataFrame, unheard: float, labels: dict[str, object]) -> Survey:
    rssi = readings.to_numpy(dtype=np.float32, copy=True)
    rssi[rssi == unheard] = np.nan
    return Survey(rssi, tuple(readings.columns), pd.DataFrame(labels, index=readings.index), name)


def _numbered(file: IO[bytes]) -> pd.DataFrame:
    """A headerless table of readings, with AP names that sort in the publisher's order."""
    return pd.read_csv(file, header=None, dtype=np.float32).rename(columns=lambda i: f"AP{i + 1:03}")


def _read(name: str, file: IO[bytes], **labels: str) -> Survey:
    """A file in one of the ordinary formats, with more labels."""
    survey = read_content(file, name, ReadOptions())[0].survey
    return replace(survey, labels=survey.labels.assign(**labels), notes=())


def _placed(parts: list[Survey], name: str) -> Survey:
    survey = merge(parts)
    return replace(survey.take(survey.labels["x"].notna().to_numpy()), name=name)


def _seconds(times: pd.Series) -> pd.Series:
    return (times - pd.Timestamp(0)).dt.total_seconds()


# A sweep loads one survey many times in one process, hence the caches.
@lru_cache(maxsize=1)
def uji() -> Survey:
    """UJIIndoorLoc. The publisher's validation file is the test set, as in the literature."""
    files = UJI.read()
    parts = []
    for filename, part in (("trainingData.csv", "train"), ("validationData.csv", "test")):
        table = pd.read_csv(files[filename])
        labels = {
            "x": table["LONGITUDE"],
            "y": table["LATITUDE"],
            "floor": table["FLOOR"],
            "building": table["BUILDINGID"],
            "room": table["SPACEID"].astype("str").where(table["SPACEID"] != 0),
            "device": table["PHONEID"],
            "time": table["TIMESTAMP"].astype(float),
            "part": part,
        }
        parts.append(_survey("uji", table.filter(like="WAP"), 100, labels))
    return merge(parts)


@lru_cache(maxsize=1)
def uci() -> Survey:
    """UCI Wireless Indoor Localization: four rooms, seven APs, no times."""
    table = pd.read_csv(UCI.read()["wifi_localization.txt"], sep="\t", header=None)
    readings = table.iloc[:, :7].rename(columns=lambda i: f"AP{i + 1}")
    return _survey("uci", readings, 100, {"room": table[7]})


@lru_cache(maxsize=1)
def tampere() -> Survey:
    """Tampere's crowdsourced survey."""
    files = TAMPERE.read()
    parts = []
    for prefix, part in (("Training", "train"), ("Test", "test")):
        place, device, date = (
            pd.read_csv(files[f"{prefix}_{kind}_21Aug17.csv"], header=None)
            for kind in ("coordinates", "device", "date")
        )
        labels = {
            "x": place[0],
            "y": place[1],
            "floor": (place[2] / TAMPERE_FLOOR_HEIGHT_M).round().astype(int),
            "device": device[0],
            "time": _seconds(pd.to_datetime(date[0])),
            "part": part,
        }
        parts.append(_survey("tampere", _numbered(files[f"{prefix}_rss_21Aug17.csv"]), 100, labels))
    return merge(parts)


def _library_visits(wanted: str) -> Survey:
    files = LIBRARY.read(wanted)
    visits = []
    for visit in (name.removesuffix("rss.csv") for name in files if name.endswith("rss.csv")):
        place = pd.read_csv(files[f"{visit}crd.csv"], header=None)
        stamps = pd.read_csv(files[f"{visit}tms.csv"], header=None, dtype=str)[0]
        # Seconds are added by hand because a few stamps have second 60.
        minutes = _seconds(pd.to_datetime(stamps.str[:12], format="%Y%m%d%H%M"))
        second_phone = visit == "25/trn02" or "25/tst06" <= visit <= "25/tst10"
        labels = {
            "x": place[0],
            "y": place[1],
            "floor": place[2].astype(int).replace(0, 3),  # six rows of release 2.0 say 0 for 3
            "device": "2" if second_phone else "1",
            "time": minutes + stamps.str[12:].astype(float) / 1000,
            "visit": visit,
            "part": "train" if "trn" in visit else "test",
        }
        visits.append(_survey("library", _numbered(files[f"{visit}rss.csv"]), 100, labels))
    return merge(visits)


@lru_cache(maxsize=1)
@checked
def library(month: Month = 1, test_month: Month | None = None) -> Survey:
    """UJI Library: one month's training visits, and the test visits of that or another month."""
    test_month = month if test_month is None else test_month
    name = "library" if (month, test_month) == (1, 1) else f"library, month {month} to {test_month}"
    return replace(_library_visits(f"{month:02}/trn|{test_month:02}/tst"), name=name)


@lru_cache(maxsize=1)
def library_months() -> Survey:
    """Month 1's training visits, and of every month's test visits the first of the six scans at each stop."""
    test = _library_visits(r"\d\d/tst").take(slice(None, None, 6))
    test = replace(test, labels=test.labels.assign(month=test.labels["visit"].str[:2].astype(int)))
    return replace(merge([_library_visits("01/trn"), test]), name="library, 25 months")


@lru_cache(maxsize=2)
@checked
def library_small(floor: Literal[3, 5] = 3, access_points: Annotated[int, Field(ge=2)] = 31) -> Survey:
    """A part of the library of the paper's size: 15 points, 31 APs, 15 visits. Floor 5 is for tuning."""
    survey = _library_visits("01/trn")
    survey = survey.take((survey.labels["floor"] == str(floor)).to_numpy())
    survey = survey.take(survey.groups("x", "y") < 15)
    most_heard = np.sort(np.argsort(np.isnan(survey.rssi).sum(axis=0), kind="stable")[:access_points])
    points = [f"P{number + 1:02}" for number in survey.groups("x", "y")]
    return Survey(
        survey.rssi[:, most_heard],
        tuple(survey.access_points[column] for column in most_heard),
        survey.labels.drop(columns="part").assign(point=points),
        "library_small" + f", floor {floor}, {access_points} APs" * ((floor, access_points) != (3, 31)),
    )


@lru_cache(maxsize=1)
def wifine() -> Survey:
    """WiFine: each file is one walk, and `time` counts from its start."""
    walks = []
    for name, file in WIFINE.read().items():
        table = pd.read_csv(file)
        folder, walk = name.removesuffix(".csv").split("/")
        labels = {
            "x": table["x"],
            "y": table["y"],
            "floor": table["floorID"].astype(int),
            "time": table["timestamp"],
            "visit": walk,
            "part": "validation" if folder == "val" else folder,
        }
        walks.append(_survey("wifine", table.filter(regex=r"^\d+$"), -100, labels))
    return merge(walks)


@lru_cache(maxsize=1)
def mall() -> Survey:
    """A shopping centre's walks, with the age of each reading. Their names pick a fifth of them for testing."""
    walks = []
    for name, file in MALL.each(r".*\.txt"):
        path = PurePosixPath(name)
        with suppress(NoScansError):
            part = "train" if zlib.crc32(path.name.encode()) % 5 else "test"
            walks.append(_read(name, file, visit=path.stem, part=part))
    survey = _placed(walks, "mall")
    # Rounded, since interpolation may differ in its last digit between machines.
    if replace(survey, labels=survey.labels[["x", "y", "floor", "part"]].round(3)).digest() != MALL_PARSED_DIGEST:
        raise MALL.damaged()
    plans = MALL.read(r".*\.json")
    return replace(survey, walkable=tuple(_mall_floor(plans, floor) for floor in survey.labels["floor"].unique()))


def _mall_floor(plans: dict[str, io.BytesIO], floor: str) -> Walkable:
    """The floor's outline without its shops. They are in degrees, and the outline spans the plan's size in metres."""
    size = json.load(plans[f"site1/{floor}/floor_info.json"])["map_info"]
    outline, *shops = (
        feature["geometry"]["coordinates"]
        for feature in json.load(plans[f"site1/{floor}/geojson_map.json"])["features"]
    )
    rings = [(polygon[0], True) for polygon in outline] + [(shop[0], False) for shop in shops]
    corners = np.concatenate([polygon[0] for polygon in outline])
    scale = [size["width"], size["height"]] / np.ptp(corners, axis=0)
    return Walkable.drawn([((ring - corners.min(axis=0)) * scale, inside) for ring, inside in rings], floor=floor)


@lru_cache(maxsize=1)
def robot() -> Survey:
    """An ESP32 on a robot in one laboratory. The test set is from six days later."""
    return _placed(
        [_read(name, file, part="test" if "0523_" in name else "train") for name, file in ROBOT.each()], "robot"
    )


@lru_cache(maxsize=1)
def dsi() -> Survey:
    """DSI: one floor of a university, with no times."""
    from scipy.io import loadmat

    database = loadmat(DSI.read()["original_datasets/DSI1.mat"], simplify_cells=True)["database"]
    parts = []
    for prefix, part in (("training", "train"), ("test", "test")):
        readings = pd.DataFrame(database[f"{prefix}Macs"]).rename(columns=lambda i: f"AP{i + 1:03}")
        x, y = database[f"{prefix}Labels"].astype(float).T[:2]
        parts.append(_survey("dsi", readings, 100, {"x": x, "y": y, "part": part}))
    return merge(parts)
