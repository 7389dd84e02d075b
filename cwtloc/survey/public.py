"""Loaders for the public surveys. docs/data.md gives their licences and credits."""

from dataclasses import replace
from functools import lru_cache
from typing import IO

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.archives import Archive
from cwtloc.survey.survey import Survey, merge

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

TAMPERE_FLOOR_HEIGHT_M = 3.7
LIBRARY_MONTHS = range(1, 26)


def _survey(name: str, readings: pd.DataFrame, unheard: float, labels: dict[str, object]) -> Survey:
    rssi = readings.to_numpy(dtype=np.float32, copy=True)
    rssi[rssi == unheard] = np.nan
    return Survey(rssi, tuple(readings.columns), pd.DataFrame(labels, index=readings.index), name)


def _numbered(file: IO[bytes]) -> pd.DataFrame:
    """A headerless table of readings, with AP names that sort in the publisher's order."""
    return pd.read_csv(file, header=None, dtype=np.float32).rename(columns=lambda i: f"AP{i + 1:03}")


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
def library(month: int = 1, test_month: int | None = None) -> Survey:
    """UJI Library: one month's training visits, and the test visits of that or another month."""
    test_month = month if test_month is None else test_month
    if month not in LIBRARY_MONTHS or test_month not in LIBRARY_MONTHS:
        raise UserError("The library survey has months 1 to 25: set data.month and data.test_month to those.")
    name = "library" if (month, test_month) == (1, 1) else f"library, month {month} to {test_month}"
    return replace(_library_visits(f"{month:02}/trn|{test_month:02}/tst"), name=name)


@lru_cache(maxsize=1)
def library_small() -> Survey:
    """A part of the library of the paper's size: 15 points, 31 APs, 15 visits."""
    survey = _library_visits("01/trn")
    survey = survey.take((survey.labels["floor"] == "3").to_numpy())
    survey = survey.take(survey.groups("x", "y") < 15)
    most_heard = np.sort(np.argsort(np.isnan(survey.rssi).sum(axis=0), kind="stable")[:31])
    points = [f"P{number + 1:02}" for number in survey.groups("x", "y")]
    return Survey(
        survey.rssi[:, most_heard],
        tuple(survey.access_points[column] for column in most_heard),
        survey.labels.drop(columns="part").assign(point=points),
        "library_small",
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
