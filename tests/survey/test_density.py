import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cwtloc.datasets.simulated import simulate
from cwtloc.errors import UserError
from cwtloc.locating.fitting.examples import task_scans
from cwtloc.survey.density import sparser
from tests.helpers import trained

POINTS = task_scans(simulate("points"), "point")  # 5 rooms of 3 points, with 200 scans each
shares = st.floats(0.001, 1)


@settings(max_examples=20)
@given(shares, shares, st.integers(0, 9))
def test_a_sparser_survey_keeps_every_room_and_is_a_part_of_a_denser_one(points, scans, seed):
    sparse, denser = (
        sparser(POINTS, "room", each, scans**power, seed).labels for each, power in ((points, 1), (points**0.5, 0.5))
    )
    assert set(sparse["scan"]) <= set(denser["scan"])
    assert sparse.groupby("room")["point"].nunique().tolist() == [max(1, round(3 * points))] * 5
    assert set(sparse.groupby("point").size()) == {max(1, round(200 * scans))}


def test_the_test_scans_stay_as_they_are(rooms):
    (_, whole, test), (_, half, same) = (trained(rooms, "experiment=knn", f"keep_points={each}") for each in (1, 0.5))
    np.testing.assert_array_equal(test.labels["scan"], same.labels["scan"])
    assert half.recorded_scans / whole.recorded_scans == pytest.approx(0.5, abs=0.06)


def test_points_that_are_to_be_named_are_not_removed():
    with pytest.raises(UserError, match="keep_scans"):
        sparser(POINTS, "point", 0.5, 1, 0)
