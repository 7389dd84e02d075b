from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cwtloc import augment
from cwtloc.augment.copies import pooled_spread_db, with_copies
from cwtloc.locating.fitting.examples import task_scans
from cwtloc.survey.survey import Survey


def copies(augmentation, rssi, **labels):
    survey = task_scans(Survey(rssi, map(str, range(rssi.shape[1])), pd.DataFrame(labels)), "room")
    both, rows = with_copies(augmentation, survey, survey.access_points, seed=0)
    np.testing.assert_array_equal(both[: len(rssi)], survey.rssi)
    assert rows.tolist() == 2 * list(range(len(rssi)))
    return both[len(rssi) :].numpy()


def test_noise_is_as_large_as_the_spread_within_places():
    rssi = np.random.default_rng(0).normal(np.repeat([[-50, -70], [-80, -40]], 2000, axis=0), 2)
    rssi[::5, 0] = np.nan
    added = copies(augment.GaussianNoise(), rssi, room=np.repeat(["x", "y"], 2000)) - rssi
    assert np.nanstd(added) == pytest.approx(2, rel=0.04)
    assert np.array_equal(np.isnan(added), np.isnan(rssi))
    assert pooled_spread_db(torch.tensor(rssi), torch.arange(4000)) == 3


def test_an_offset_moves_a_whole_scan_and_a_missed_share_is_lost():
    rssi, rooms = np.full((2000, 3), -60.0), ["x"] * 2000
    moved = copies(augment.DeviceOffset(4), rssi, room=rooms)
    assert (np.ptp(moved, axis=1).max(), moved.std()) == (0, pytest.approx(4, rel=0.05))
    assert np.isnan(copies(augment.MissedReadings(0.3), rssi, room=rooms)).mean() == pytest.approx(0.3, abs=0.02)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=20))
def test_a_local_average_is_with_another_scan_of_the_same_place(rooms):
    rssi = np.where(np.eye(len(rooms)), -50, np.nan)  # each scan hears an AP of its own
    for own, heard in enumerate(~np.isnan(copies(augment.LocalAverage(), rssi, room=rooms))):
        assert heard[own] and {rooms[row] for row in np.flatnonzero(heard)} == {rooms[own]}
        assert heard.sum() == min(2, rooms.count(rooms[own]))
    averaged = copies(augment.LocalAverage(), np.array([[-50], [-60], [-90]]), room=["x", "x", "y"])
    assert averaged[:, 0].tolist() == [-55, -55, -90]


def test_an_augmentation_may_work_on_the_survey():
    class Weaker:
        def copies(self, survey, rng):
            return replace(survey, rssi=survey.rssi - 3)

    assert copies(Weaker(), np.array([[-50], [-60]]), room=["x", "y"]).tolist() == [[-53], [-63]]


def test_mixing_moves_the_label_as_far_as_the_readings():
    torch.manual_seed(0)
    mix = augment.PhoneVariation(noise_db=0, offset_db=0, slope=0, deafness_db=0, max_dropped=0, strays=0)
    own, nearby = (
        (torch.full((64, 5), dbm), torch.eye(2)[place].expand(64, 2)) for place, dbm in enumerate((-50.0, -70.0))
    )
    rssi, targets = mix(*own, lambda: nearby)
    torch.testing.assert_close(rssi[:, 0], -50 - 20 * targets[:, 1])
    assert 0.6 < targets[:, 1].max() <= 0.7
    assert (own[0] == -50).all()
