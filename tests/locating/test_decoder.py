import numpy as np
import pandas as pd
import pytest

from cwtloc.locating.inference.decoder import Calibration, Decoder
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import Places


def decode(positions, floors, probabilities, rooms=None, *, spacing_m, **settings):
    table = pd.DataFrame(positions, columns=["x", "y"]).assign(floor=floors, room=rooms or floors)
    calibration = Calibration(smoothing_m=spacing_m, radius_offset_m=spacing_m)
    scores = {"probabilities": np.array([probabilities], np.float32)}
    return Decoder(Places(table, Frame()), **settings)(scores, calibration)


def test_the_floor_is_decided_before_the_position_and_outliers_are_ignored():
    positions = [[50.0, 50.0], [0, 0], [0, 0], [30, 0]]
    outputs = decode(positions, [0, 1, 1, 1], [0.4, 0.28, 0.27, 0.05], anywhere=True, spacing_m=0.1)
    assert outputs["place"] == 1
    assert np.linalg.norm(outputs["position"]) < 0.1
    assert outputs["confidence"].item() == pytest.approx(0.6)


def test_soro_and_lee_average_the_likeliest_points():
    outputs = decode([[0.0, 0.0], [4, 0], [0, 9]], [0, 0, 0], [0.6, 0.3, 0.1], anywhere=False, spacing_m=1, top_k=2)
    np.testing.assert_allclose(outputs["position"], [[4 / 3, 0]], atol=1e-5)


def test_scans_without_coordinates_vote_for_their_rooms_points():
    positions = [[np.nan, np.nan], [0.0, 0.0], [20, 0]]
    outputs = decode(positions, [0, 0, 0], [0.89, 0.01, 0.1], [0, 0, 1], anywhere=True, spacing_m=0.1)
    assert np.linalg.norm(outputs["position"]) < 0.1
