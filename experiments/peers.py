"""The best classical peer, picked on the very scans that it is scored on, which flatters it.

python -m experiments.peers prints it for every public survey's official test set.
"""

import csv
import itertools
import sys

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import euclidean_distances

from cwtloc.config.settings import compose_settings, create
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey

SURVEYS = ("uji", "tampere", "library", "library_later", "wifine", "robot", "dsi", "mall", "uci")
NEIGHBOURS = (1, 3, 5, 9, 13, 21, 41)
MAX_AGE_S = 4
MOST_FEATURES = 150  # that a tree tries at each split


def strengths(survey: Survey, access_points: list[str], power: float = 1) -> np.ndarray:
    return (np.nan_to_num(survey.readings(access_points) + 105).clip(min=0) / 60) ** np.float32(power)


def sorensen_distances(scans: np.ndarray, references: np.ndarray) -> np.ndarray:
    """SciPy's `braycurtis`, reading only the APs that each scan heard."""
    by_ap, sums = np.ascontiguousarray(references.T), references.sum(axis=1) + 1e-9
    return np.array(
        [1 - 2 * np.minimum(by_ap[scan > 0], scan[scan > 0, None]).sum(axis=0) / (sums + scan.sum()) for scan in scans]
    )


def peer_errors(train: Survey, held_out: Survey, task: str) -> dict[str, float]:
    """The mean error in metres, or for rooms the share wrong, of extra trees and 28 settings of kNN."""
    train, held_out = train.fresh(MAX_AGE_S), held_out.fresh(MAX_AGE_S)
    names = train.heard_access_points()
    if task == "room":
        rooms, numbers = np.unique(train.labels["room"], return_inverse=True)
        targets = np.eye(len(rooms))[numbers]
        forest = ExtraTreesClassifier(200, random_state=0).fit(strengths(train, names), numbers)
        by_trees = forest.predict_proba(strengths(held_out, names))
    else:
        targets, features = train.coordinates(), min(0.3, MOST_FEATURES / len(names))
        forest = ExtraTreesRegressor(100, max_features=features, random_state=0).fit(strengths(train, names), targets)
        by_trees = forest.predict(strengths(held_out, names))

    def error(estimates: np.ndarray) -> float:
        if task == "room":
            return float((rooms[estimates.argmax(axis=1)] != held_out.labels["room"]).mean())
        return float(np.linalg.norm(estimates - held_out.coordinates(), axis=1).mean())

    errors, metrics = (
        {"extra trees": error(by_trees)},
        {"Sørensen": sorensen_distances, "Euclidean": euclidean_distances},
    )
    for (metric, distances), power in itertools.product(metrics.items(), (1, np.e)):
        nearest = distances(strengths(held_out, names, power), strengths(train, names, power)).argsort(axis=1)
        for k in NEIGHBOURS:
            errors[f"{k}-NN, {metric}, power {power:.3g}"] = error(targets[nearest[:, :k]].mean(axis=1))
    return errors


def main() -> None:
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["survey", "best peer", "mean error, m", "rooms right, %"])
    for name in SURVEYS:
        survey = create(compose_settings([f"data={name}"]), "data")
        task = "position" if survey.has("x") else "room"
        test = SplitRule().test(survey, task).mask
        train = ~test & (survey.labels.reindex(columns=["part"])["part"] != "validation").to_numpy()
        peer, error = min(peer_errors(survey.take(train), survey.take(test), task).items(), key=lambda pair: pair[1])
        table.writerow(
            [name, peer, *((f"{error:.2f}", "") if task == "position" else ("", f"{100 - 100 * error:.1f}"))]
        )
        sys.stdout.flush()


if __name__ == "__main__":
    main()
