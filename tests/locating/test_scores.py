import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.evaluation.scores import confusion_counts, per_class, score
from cwtloc.survey.survey import Survey


def table_of(truth, answers, degrees=False):
    truth = pd.DataFrame(truth)
    survey = Survey(np.zeros((len(truth), 1)), ("a",), truth, degrees=degrees)
    return prediction_table(survey, pd.DataFrame(answers).assign(confidence=1.0, radius_m=4.0))


def test_classification_matches_scikit_learn():
    true, predicted = np.random.default_rng(0).choice(list("abcd"), (2, 200))
    table = table_of({"room": true}, {"room": predicted})
    precision, recall, _, _ = metrics.precision_recall_fscore_support(true, predicted)
    np.testing.assert_allclose(per_class(table, "room")[["precision", "recall"]].T, [precision, recall])
    assert (
        confusion_counts(table, "room")["scans"].tolist() == metrics.confusion_matrix(true, predicted).ravel().tolist()
    )
    assert score(table)["room_accuracy"] == metrics.accuracy_score(true, predicted)


def test_a_case_worked_by_hand():
    truth = {"room": list("aaab"), "point": list("1123"), "floor": list("1111"), "x": [0.0] * 4, "y": [0.0] * 4}
    answers = {"room": list("aabb"), "point": list("1233"), "floor": list("1112"), "x": [0, 3, 6, 0], "y": [0, 4, 8, 1]}
    expected = {
        "point_accuracy": 0.25,
        "room_accuracy": 0.5,  # room b on another floor is another room
        "floor_accuracy": 0.75,
        "same_room_error_rate": 0.25,
        "other_room_error_rate": 0.5,
        "mean_error_m": 4,
        "median_error_m": 3,
        "p75_error_m": 6.25,
        "radius_coverage": 0.5,
    }
    scores = score(table_of(truth, answers))
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_degrees_give_metres():
    """At 60° north a degree of longitude is 55,800 m, and one of latitude 111,412 m (WGS 84)."""
    table = table_of({"x": [10.0, 10.0], "y": [60.0, 60.0]}, {"x": [10.001, 10], "y": [60, 60.001]}, degrees=True)
    np.testing.assert_allclose(table["error_m"], [55.800, 111.412], atol=0.002)
