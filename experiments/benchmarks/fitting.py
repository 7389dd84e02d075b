"""`cwtloc fit` on a flat and on UJIIndoorLoc, and how quickly the results answer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsRegressor
from threadpoolctl import threadpool_limits

from cwtloc import Locator
from cwtloc.survey import public
from experiments.benchmarks.measuring import Result, run_cwtloc, side_by_side
from experiments.benchmarks.synthetic import long_table
from experiments.peers import levels

SCANS = 200


def against_knn(locator: Locator) -> Result:
    survey = public.uji()
    train, test = (survey.take((survey.labels["part"] == part).to_numpy()) for part in ("train", "test"))
    names = list(survey.access_points)
    # Euclidean on float32 is scikit-learn's quickest kNN; the Sørensen one that scores best is far slower.
    knn = KNeighborsRegressor(13, algorithm="brute").fit(levels(train, names), train.coordinates())
    rows = levels(test, names)[:SCANS, None]
    scans = [{names[column]: float(rssi[column]) for column in np.flatnonzero(rssi <= 0)} for rssi in test.rssi[:SCANS]]
    with threadpool_limits(1):
        times = side_by_side(
            {"Locator": lambda: list(map(locator.locate, scans)), "kNN": lambda: list(map(knn.predict, rows))}
        )
    detail = "; ".join(f"{name}: {1e3 * seconds / SCANS:.2f} ms" for name, seconds in times.items())
    return Result("Locator.locate, one scan, uji", times["kNN"] / times["Locator"], "× faster", least=5, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    flat, model = folder / "flat.csv", folder / "model.onnx"
    table = long_table(300, 6, 60, heard=40)
    table.assign(room=table["x"].astype(str) + table["y"].astype(str)).drop(columns=["x", "y"]).to_csv(
        flat, index=False
    )
    yield Result("fit, a simulated flat of 300 scans and 60 APs", run_cwtloc("fit", flat, "-o", model)[0], "s", most=30)
    yield Result("predict, that flat's file", run_cwtloc("predict", model, flat)[0], "s", most=2)

    (folder / "uji.csv").write_bytes(public.UJI.read("training")["trainingData.csv"].getvalue())
    seconds, memory = run_cwtloc("fit", folder / "uji.csv", "-o", model)
    yield Result("fit, uji", seconds, "s", most=600)
    yield Result("fit, uji, memory", memory, "GB", most=4)
    yield Result("the uji model's size", model.stat().st_size / 1e6, "MB", most=25)
    yield against_knn(Locator.load(model))
