"""`cwtloc fit` on a flat and on UJIIndoorLoc, and how quickly the results answer."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.neighbors import KNeighborsRegressor

from cwtloc import Locator
from cwtloc.datasets import public
from cwtloc.survey.survey import Survey
from experiments.benchmarks.measuring import Result, run_cwtloc, side_by_side
from experiments.benchmarks.synthetic import long_table

SCANS = 200


def strengths(survey: Survey, access_points: list[str]) -> np.ndarray:
    return np.nan_to_num(survey.readings(access_points) + 105).clip(min=0) / 60


def each(locate: Callable[[Any], object], scans: Iterable[Any]) -> None:
    for scan in scans:
        locate(scan)


def against_knn(locator: Locator, train: Survey, test: Survey) -> Result:
    """kNN may use every core."""
    names = list(train.access_points)
    # Euclidean on float32 is scikit-learn's quickest kNN; the Sørensen one that scores best is far slower.
    knn = KNeighborsRegressor(13, algorithm="brute").fit(strengths(train, names), train.coordinates())
    rows = strengths(test, names)[:SCANS, None]
    scans = [{names[column]: float(rssi[column]) for column in np.flatnonzero(rssi <= 0)} for rssi in test.rssi[:SCANS]]
    times = side_by_side({"Locator": partial(each, locator.locate, scans), "kNN": partial(each, knn.predict, rows)})
    detail = "; ".join(f"{name}: {1e3 * seconds / SCANS:.2f} ms" for name, seconds in times.items())
    return Result("one locate on uji", times["kNN"] / times["Locator"], "× faster", least=5, detail=detail)


def flat(folder: Path) -> Iterator[Result]:
    survey, model = folder / "flat.csv", folder / "flat.onnx"
    table = long_table(300, 6, 60, heard=40)
    table.assign(room=table["x"].astype(str) + table["y"].astype(str)).drop(columns=["x", "y"]).to_csv(
        survey, index=False
    )
    times = side_by_side(
        {
            "fit --quick": lambda: run_cwtloc("fit", survey, "-o", model, "--quick"),
            "fit": lambda: run_cwtloc("fit", survey, "-o", model),
            "inspect": lambda: run_cwtloc("inspect", survey),
        },
        rounds=5,
    )
    for how, most in (("fit --quick", 2), ("fit", 5)):
        what, detail = (
            "a simulated flat of 300 scans and 60 APs",
            f"{times[how]:.2f} s against {times['inspect']:.2f} s",
        )
        yield Result(f"{how}, {what}", times[how] / times["inspect"], "× inspect's time", most=most, detail=detail)
    yield Result("predict, that flat's file", run_cwtloc("predict", model, survey)[0], "s", most=2)


def run(folder: Path) -> Iterator[Result]:
    yield from flat(folder)
    survey, model, uji = folder / "uji.csv", folder / "uji.onnx", public.uji()
    survey.write_bytes(public.UJI.read("training")["trainingData.csv"].getvalue())
    train, test = (uji.take((uji.labels["part"] == part).to_numpy()) for part in ("train", "test"))

    seconds, memory = run_cwtloc("fit", survey, "-o", model)
    table, started = strengths(train, list(train.access_points)), time.perf_counter()
    # With the square root of the APs at each split, as scikit-learn's classifier has it; its regressor is far slower.
    ExtraTreesRegressor(200, max_features="sqrt").fit(table, train.coordinates())
    trees = time.perf_counter() - started
    detail = f"the whole command {seconds:.1f} s; the trees' fit alone {trees:.1f} s"
    yield Result("fit, uji", seconds / trees, "× 200 extra trees' time", most=1, detail=detail)
    yield Result("fit, uji, memory", memory, "GB", most=4)
    yield Result("the uji model's size", model.stat().st_size / 1e6, "MB", most=25)
    yield against_knn(Locator.load(model), train, test)
