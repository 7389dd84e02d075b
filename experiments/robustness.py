"""Hard cases built from the public sets' training scans alone: the recommended model against its peers.

python -m experiments.robustness [--cases PATTERN] [--seeds N] [OVERRIDE...]
"""

import argparse
import csv
import re
import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.config.build import make_experiment
from cwtloc.config.settings import compose_settings
from cwtloc.evaluation.predictions import prediction_table
from cwtloc.evaluation.scores import score
from cwtloc.fitting.fit import fit
from cwtloc.fitting.holdout import hold_out_validation, task_scans
from cwtloc.survey import public
from cwtloc.survey.readings import Readings
from cwtloc.survey.survey import Survey, merge
from experiments.peers import best_peer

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


def few_scans_uci(scans: int) -> Case:
    survey = first_of_each_room(public.uci(), 375)  # the rest is its test set
    position = survey.labels.groupby("room").cumcount().to_numpy()
    return survey.take((position < 200) & (position % (200 // scans) == 0)), survey.take(position >= 200)


def few_scans_library(scans: int) -> Case:
    survey = library_rooms(1)
    first = where(survey, "visit == '01/trn01'")
    shuffled = first.take(np.random.default_rng(0).permutation(len(first)))
    return first_of_each_room(shuffled, scans), where(survey, "visit >= '01/trn13'")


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


CASES: dict[str, Callable[[], Case]] = {
    "uci, 5 scans a room": lambda: few_scans_uci(5),
    "uci, 10 scans a room": lambda: few_scans_uci(10),
    "library areas, 5 scans each": lambda: few_scans_library(5),
    "library areas, 10 scans each": lambda: few_scans_library(10),
    "uji floor, 5 scans a room, other phone": lambda: few_scans_other_phone(5),
    "library areas, half resurveyed in month 8": lambda: resurveyed(8),
    "library areas, half resurveyed in month 18": lambda: resurveyed(18),
    "uji building, other phone": uji_block,
    "library, 30% of APs gone": vanished,
    "library, six APs a scan": truncated,
    "library, 3 APs moved in": appeared,
    "library, 19 months later": lambda: (library_visits()[0], library_training(20)),
    "library, half its points surveyed": between_points,
    "tampere, a quarter of its training scans": lambda: tampere_quarter(0),
}


def recommended_scores(train: Survey, held_out: Survey, overrides: list[str]) -> dict[str, float]:
    experiment = make_experiment(compose_settings(["experiment=recommended", *overrides]), train)
    side = hold_out_validation(task_scans(train, experiment.task), experiment.task, experiment.rule, experiment.method)
    model = fit(side, experiment.method).model
    return score(prediction_table(held_out, model.answers(held_out)))


def compare(train: Survey, held_out: Survey, overrides: list[str], seeds: int) -> list[str]:
    """The measure, our error, the best peer's, and for positions how often the radius held."""
    ours = pd.DataFrame(recommended_scores(train, held_out, [*overrides, f"seed={n}"]) for n in range(seeds)).mean()
    if not train.has("x", "y"):
        shares = 1 - ours["room_accuracy"], best_peer(train, held_out, "room")
        return ["rooms wrong, %", *(f"{100 * share:.1f}" for share in shares), ""]
    errors = ours["mean_error_m"], best_peer(train, held_out, "position")
    return ["mean error, m", *(f"{error:.2f}" for error in errors), f"{100 * ours['radius_coverage']:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "measure", "recommended", "best peer", "radius holds, %", "seeds"])
    for name in filter(re.compile(options.cases).search, CASES):
        table.writerow([name, *compare(*CASES[name](), options.overrides, options.seeds), options.seeds])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
