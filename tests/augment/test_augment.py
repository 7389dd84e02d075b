from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from cwtloc import augment
from cwtloc.augment.copies import pooled_spread_db
from cwtloc.survey.survey import Survey


def test_noise_is_as_large_as_the_spread_within_places():
    rng = np.random.default_rng(0)
    rssi = rng.normal(np.repeat([[-50, -70], [-80, -40]], 2000, axis=0), 2)
    rssi[::5, 0] = np.nan
    survey = Survey(rssi, ("a", "b"), pd.DataFrame({"room": np.repeat(["x", "y"], 2000)}))
    added = augment.GaussianNoise().copies(survey, rng).rssi - survey.rssi
    assert np.nanstd(added) == pytest.approx(2, rel=0.04)
    assert np.array_equal(np.isnan(added), np.isnan(rssi))
    assert pooled_spread_db(replace(survey, labels=pd.DataFrame({"x": range(4000), "y": 0.0}))) == 3


def test_local_averages_stay_within_a_place():
    survey = Survey(np.array([[-50], [-60], [-90]]), ("a",), pd.DataFrame({"room": ["x", "x", "y"]}))
    assert augment.LocalAverage().copies(survey, np.random.default_rng(0)).rssi[:, 0].tolist() == [-55, -55, -90]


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
