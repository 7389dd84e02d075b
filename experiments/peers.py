"""The best classical peer on a case, picked on its held-out scans, which flatters it."""

import itertools

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from cwtloc.survey.survey import Survey

NEIGHBOURS = (1, 3, 5, 9, 13, 21, 41)


def levels(survey: Survey, access_points: list[str], power: float = 1) -> np.ndarray:
    return (np.nan_to_num(survey.readings(access_points) + 105).clip(min=0) / 60) ** power


def best_peer(train: Survey, held_out: Survey, task: str) -> float:
    """The lowest mean error in metres, or for rooms the lowest share wrong, of kNN and extra trees."""
    names = train.heard_access_points()
    if task == "room":
        rooms, numbers = np.unique(train.labels["room"], return_inverse=True)
        targets = np.eye(len(rooms))[numbers]
    else:
        targets = train.coordinates()

    def error(estimates: np.ndarray) -> float:
        if task == "room":
            return float((rooms[estimates.argmax(axis=1)] != held_out.labels["room"]).mean())
        return float(np.linalg.norm(estimates - held_out.coordinates(), axis=1).mean())

    if task == "room":
        forest = ExtraTreesClassifier(200, random_state=0).fit(levels(train, names), targets.argmax(axis=1))
        errors = [error(forest.predict_proba(levels(held_out, names)))]
    else:
        forest = ExtraTreesRegressor(100, max_features=0.3, random_state=0).fit(levels(train, names), targets)
        errors = [error(forest.predict(levels(held_out, names)))]
    for metric, power in itertools.product(("braycurtis", "euclidean"), (1, np.e)):
        search = NearestNeighbors(metric=metric, algorithm="brute").fit(levels(train, names, power))
        nearest = search.kneighbors(levels(held_out, names, power), min(max(NEIGHBOURS), len(train)), False)
        errors += [error(targets[nearest[:, :k]].mean(axis=1)) for k in NEIGHBOURS]
    return min(errors)
