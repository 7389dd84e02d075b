"""Hard cases, built from the public sets' training scans alone. Each is a survey and later scans."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cwtloc.datasets import public
from cwtloc.errors import UserError
from cwtloc.survey.readings import Readings
from cwtloc.survey.survey import Survey, merge

Case = tuple[Survey, Survey]


def where(survey: Survey, query: str) -> Survey:
    return survey.take(survey.labels.eval(query).to_numpy())


def with_rssi(survey: Survey, rssi: np.ndarray) -> Survey:
    return replace(survey, heard=Readings.from_dense(rssi))


def as_rooms(survey: Survey, rooms: np.ndarray) -> Survey:
    labels = survey.labels.drop(columns=["x", "y", "floor", "building", "point"], errors="ignore")
    return replace(survey, labels=labels.assign(room=rooms.astype(str)))


def first_of_each_room(survey: Survey, scans: int) -> Survey:
    return survey.take((survey.labels.groupby("room").cumcount() < scans).to_numpy())


def library_training(month: int) -> Survey:
    return where(public.library(month), "part == 'train'")


def library_rooms(month: int) -> Survey:
    """The library cut into eight areas: four along each floor."""
    survey = library_training(month)
    return as_rooms(
        survey, 10 * survey.labels["floor"].astype(int).to_numpy() + (survey.labels["y"].to_numpy() - 16) // 3.6
    )


def uji_block() -> Case:
    """One building, which two phones each surveyed whole."""
    block = where(public.uji(), "part == 'train' and building == '0'")
    return where(block, "device == '14'"), where(block, "device == '13'")


@lru_cache(maxsize=1)
def uji_building() -> Survey:
    """For searches: one phone's scans of that building to learn from, and the other's to validate on."""
    first, second = (survey.take(slice(None, None, 2)) for survey in uji_block())
    part = np.where(np.arange(len(second)) % 10, "validation", "test")  # a run needs a test set, which goes unused
    return replace(merge([first, replace(second, labels=second.labels.assign(part=part))]), name="uji, one building")


def few_scans_uci(scans: int, draw: int) -> Case:
    survey = first_of_each_room(public.uci(), 375)  # the rest is its test set
    position = survey.labels.groupby("room").cumcount().to_numpy()
    return survey.take((position < 200) & (position % (200 // scans) == 3 * draw)), survey.take(position >= 200)


def few_scans_library(scans: int, draw: int) -> Case:
    survey = library_rooms(1)
    first = where(survey, f"visit == '01/trn0{draw + 1}'")
    shuffled = first.take(np.random.default_rng(draw).permutation(len(first)))
    return first_of_each_room(shuffled, scans), where(survey, "visit == '01/trn15'")


def few_scans_other_phone(scans: int) -> Case:
    train, held_out = (where(survey, "floor == '1'") for survey in uji_block())
    held_out = held_out.take(held_out.labels["room"].isin(train.labels["room"]).to_numpy())
    train, held_out = (as_rooms(survey, survey.labels["room"].to_numpy()) for survey in (train, held_out))
    return first_of_each_room(train, scans), held_out


def library_visits() -> Case:
    survey = library_training(1)
    return where(survey, "visit <= '01/trn03'"), where(survey, "visit >= '01/trn14'")


def vanished() -> Case:
    train, held_out = library_visits()
    gone = np.random.default_rng(0).random(len(held_out.access_points)) < 0.3
    return train, with_rssi(held_out, np.where(gone, np.nan, held_out.rssi))


def truncated() -> Case:
    """Each scan reports six of its APs, as a board with a small buffer does."""
    train, held_out = library_visits()
    draws = np.random.default_rng(0).random(held_out.rssi.shape) + np.isnan(held_out.rssi)
    return train, with_rssi(held_out, np.where(draws <= np.sort(draws)[:, 5:6], held_out.rssi, np.nan))


def appeared() -> Case:
    """Three APs that the survey barely heard are now strong everywhere."""
    train, held_out = library_visits()
    counts = (~np.isnan(train.rssi)).sum(axis=0)
    rssi = held_out.rssi.copy()
    rssi[:, np.flatnonzero((counts > 0) & (counts < 10))[:3]] = np.random.default_rng(0).normal(-60, 5, (len(rssi), 3))
    return train, with_rssi(held_out, rssi)


def resurveyed(month: int) -> Case:
    """Half the areas are surveyed again in a later month; all are tested the month after."""
    again = library_rooms(month)
    again = again.take(again.labels["room"].astype(float).to_numpy() % 10 < 2)
    return merge([where(library_rooms(1), "visit <= '01/trn02'"), again]), library_rooms(month + 1)


def between_points() -> Case:
    """Every other row of points is surveyed, and all are visited in the three months after."""
    train = library_training(1)
    rows = np.unique(train.labels["y"].round(1), return_inverse=True)[1]
    return train.take(rows % 2 == 0), merge([library_training(month) for month in (2, 3, 4)])


def tampere_quarter(quarter: int) -> Case:
    survey = where(public.tampere(), "part == 'train'")
    held = np.random.default_rng(0).permutation(len(survey)) % 4 == quarter
    return survey.take(~held), survey.take(held)


def robot_runs() -> Case:
    """The last run of its training day, and the runs before it."""
    survey = where(public.robot(), "part == 'train'")
    last = survey.labels["time"].rank(ascending=False).to_numpy() <= 514
    return survey.take(last), survey.take(~last)


def six_points(case: Case, draw: int) -> Case:
    """Six points with up to ten scans each: spread out on even draws, and at random on odd ones."""
    (survey, later), rng = case, np.random.default_rng(draw)
    positions = survey.coordinates()
    gaps, rows, points = np.full(len(survey), 1e3), [], []
    for _ in range(6):
        centre = ((gaps if draw % 2 == 0 else gaps > 1) * rng.uniform(0.5, 1, len(gaps))).argmax()
        away = np.hypot(*(positions - positions[centre]).T)
        own = np.argsort(away, kind="stable")[: min(10, (away < 1).sum())]
        gaps = np.minimum(gaps, away)
        rows += own.tolist()
        points += [positions[own].mean(axis=0)] * len(own)
    labels = survey.labels.iloc[rows].drop(columns=["room", "visit", "time"], errors="ignore")
    labels[["x", "y"]] = points
    later = later.take(rng.permutation(len(later))[:300])
    return replace(survey.take(np.array(rows)), labels=labels), later


def library_floor() -> Case:
    return where(library_training(1), "floor == '3'"), where(library_training(2), "floor == '3'")


def uji_floor() -> Case:
    first, second = (where(survey, "floor == '1'") for survey in uji_block())
    return first, second


def dsi_halves() -> Case:
    survey = where(public.dsi(), "part == 'train'")
    return survey.take(survey.spots() % 3 > 0), survey.take(survey.spots() % 3 == 0)


def wifine_floor() -> Case:
    survey = public.wifine()
    survey = survey.take(survey.groups("floor") == 0)
    return where(survey, "part == 'train'"), where(survey, "part == 'validation'")


def wifine_rooms() -> Case:
    """Squares of 8 m stand in for rooms. The survey has a few walks, with their coordinates."""
    survey, later = wifine_floor()
    survey = survey.take(survey.visits() % 6 == 0)
    first, second = (
        replace(each, labels=each.labels.assign(room=(each.coordinates() // 8 @ [100, 1]).astype(str)))
        for each in (survey, later.take(slice(None, None, 2)))
    )
    return first, second


def rooms_left_out(case: Case, draw: int, every: int, coordinates: bool = False) -> Case:
    survey, later = case if coordinates else (as_rooms(each, each.labels["room"].to_numpy()) for each in case)
    return survey.take(survey.groups("room") % every != draw), later


def library_areas() -> Case:
    return where(library_rooms(1), "visit == '01/trn01'"), library_rooms(2)


def mall_walks() -> Case:
    survey = where(public.mall(), "part == 'train'")
    return survey.take(survey.visits() % 6 > 0), survey.take(survey.visits() % 6 == 0)


class Kind(NamedTuple):
    """`title` starts with the site, by which the matcher finds weights that never saw it."""

    title: str
    make: Callable[[int], Case]
    draws: int = 1


CASES = {
    "six_library": Kind("library, six points on one floor", lambda draw: six_points(library_floor(), draw), 6),
    "six_robot": Kind("robot, six points", lambda draw: six_points(robot_runs(), draw), 6),
    "six_dsi": Kind("dsi, six points", lambda draw: six_points(dsi_halves(), draw), 6),
    "six_wifine": Kind("wifine, six points on one floor", lambda draw: six_points(wifine_floor(), draw), 6),
    "six_uji": Kind("uji, six points and another phone", lambda draw: six_points(uji_floor(), draw), 6),
    "other_phone": Kind("uji, another phone", lambda _: uji_block()),
    "month_13": Kind("library, a year later", lambda _: (library_visits()[0], library_training(13))),
    "month_20": Kind("library, 19 months later", lambda _: (library_visits()[0], library_training(20))),
    "rooms_out_uci": Kind("uci, a room left out", lambda draw: rooms_left_out(few_scans_uci(40, 0), draw, 4), 4),
    "rooms_out_library": Kind("library, areas left out", lambda draw: rooms_left_out(library_areas(), draw, 4), 4),
    "rooms_out_uji": Kind("uji, rooms left out and another phone", lambda _: rooms_left_out(uji_floor(), 0, 5, True)),
    "rooms_out_wifine": Kind("wifine, squares left out", lambda _: rooms_left_out(wifine_rooms(), 0, 5, True)),
    "five_uci": Kind("uci, 5 scans a room", lambda draw: few_scans_uci(5, draw), 5),
    "ten_uci": Kind("uci, 10 scans a room", lambda draw: few_scans_uci(10, draw), 5),
    "five_library": Kind("library, 5 scans an area", lambda draw: few_scans_library(5, draw), 5),
    "ten_library": Kind("library, 10 scans an area", lambda draw: few_scans_library(10, draw), 5),
    "five_uji": Kind("uji, 5 scans a room and another phone", lambda _: few_scans_other_phone(5)),
    "resurveyed_8": Kind("library, half its areas resurveyed in month 8", lambda _: resurveyed(8)),
    "resurveyed_18": Kind("library, half its areas resurveyed in month 18", lambda _: resurveyed(18)),
    "aps_gone": Kind("library, 30% of APs gone", lambda _: vanished()),
    "six_aps": Kind("library, six APs a scan", lambda _: truncated()),
    "aps_moved_in": Kind("library, 3 APs moved in", lambda _: appeared()),
    "half_points": Kind("library, half its points surveyed", lambda _: between_points()),
    "other_runs": Kind("robot, other runs", lambda _: robot_runs()),
    "other_points": Kind("dsi, other points", lambda _: dsi_halves()),
    "other_scans": Kind("tampere, other scans", tampere_quarter, 4),
    "other_walks": Kind("mall, other walks", lambda _: mall_walks()),
}


def case_names() -> list[str]:
    """Every draw of every case, as `hard_case` takes them."""
    return [f"{name}/{draw}" for name, kind in CASES.items() for draw in range(kind.draws)]


@lru_cache(maxsize=1)
def hard_case(case: str) -> Survey:
    """One draw, such as `six_robot/2`, with its later scans marked as held out."""
    name, _, draw = str(case).partition("/")
    if f"{name}/{draw or 0}" not in case_names():
        choices = ", ".join(key + f"/0 to /{kind.draws - 1}" * (kind.draws > 1) for key, kind in CASES.items())
        raise UserError(f"data.case is {case!r}: choose one of {choices}.")
    parts = zip(("train", "held_out"), CASES[name].make(int(draw or 0)), strict=True)
    survey = merge([replace(each, labels=each.labels.assign(part=part, draw=int(draw or 0))) for part, each in parts])
    return replace(survey, name=CASES[name].title)
