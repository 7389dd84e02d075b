import sys

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

from cwtloc import models
from cwtloc.inference.decoder import Calibration, Decoder
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import Places


@pytest.mark.parametrize("network", [models.CNN, models.ANN, models.MLP, models.ResNet18])
@pytest.mark.parametrize("shape", [(1, 21, 31), (1, 5, 8), (16,), (7,), (1, 1, 1), (5, 1, 31)])
def test_every_network_takes_every_feature(network, shape):
    assert network(shape, 3)(torch.rand(2, *shape)).shape == (2, 3)


@pytest.mark.parametrize("depth", range(10, 31))
def test_depth_counts_each_operation(depth):
    layers = [layer for layer in models.CNN((1, 5, 8), 3, depth) if "latten" not in type(layer).__name__]
    assert len(layers) + 1 == depth  # the softmax is applied outside


def test_the_literal_reading_has_fifteen_dense_layers():
    assert sum(isinstance(layer, torch.nn.Linear) for layer in models.CNN((1, 5, 8), 3, dense_layers=15)) == 15


@pytest.fixture
def samples():
    values = torch.rand(150, 6, generator=torch.manual_seed(0))
    return values[:100], (values[:100, 0] + values[:100, 1] > 1).long(), values[100:]


def test_trees_as_tensors_match_scikit_learn(samples):
    train, labels, test = samples
    trees = models.ExtraTrees((6,), 2, trees=5)
    torch.manual_seed(1)
    trees.fit(train, labels, test[:0], None)
    seeds = torch.randint(2**31 - 1, (5,), generator=torch.manual_seed(1)).tolist()
    expected = [ExtraTreesClassifier(1, random_state=seed).fit(train, labels).predict_proba(test) for seed in seeds]
    np.testing.assert_allclose(trees(test).softmax(dim=1), np.mean(expected, axis=0), atol=1e-6)


def test_only_one_of_scikit_learns_trees_is_alive_at_a_time(monkeypatch):
    """Each holds nodes × places numbers, so all 200 took over 20 GB on uji."""
    alive, fit = [], ExtraTreesClassifier.fit

    def counting_fit(forest, *data):
        alive.append(fit(forest, *data).estimators_[0].tree_)
        return forest

    monkeypatch.setattr(ExtraTreesClassifier, "fit", counting_fit)
    monkeypatch.setattr(np, "concatenate", lambda parts, join=np.concatenate: (note(), join(parts))[1])
    counts = []

    def note():
        counts.append([sys.getrefcount(tree) for tree in alive[:-2]])

    models.ExtraTrees((4,), 3, trees=6).fit(torch.rand(30, 4), torch.arange(30) % 3, None, None)
    held = counts[-1]
    note()
    assert len(held) == 4 and held == counts[-1]


def test_knn_takes_the_k_that_validation_prefers(samples):
    train, labels, test = samples
    expected = torch.tensor(KNeighborsClassifier(9, metric="braycurtis").fit(train, labels).predict_proba(test))
    knn = models.NearestNeighbours((6,), 2, "sorensen")
    knn.fit(train, labels, test, lambda votes: float((votes - expected).abs().sum()))
    assert (knn.k, knn.power) == (9, 1)
    np.testing.assert_allclose(knn(test).softmax(dim=1), expected, atol=2e-3)


def test_knn_takes_the_distance_that_validation_prefers_and_agrees_with_scipy():
    references, scans = torch.rand(2, 60, 9, generator=torch.manual_seed(0)).sub(0.3).clamp(min=0)
    nearest = torch.tensor(cdist(scans, references, "braycurtis").argmin(axis=1))
    knn = models.NearestNeighbours((9,), 60, ["euclidean", "sorensen"], neighbours=[1], powers=[1])
    knn.fit(references, torch.arange(60), scans, lambda votes: float((votes.argmax(dim=1) != nearest).sum()))
    assert torch.equal(knn(scans).argmax(dim=1), nearest)
    assert not torch.equal(torch.cdist(scans, references).argmin(dim=1), nearest)


def test_a_cnn_can_keep_every_access_points_column():
    *convolutions, _, _, _ = models.CNN((1, 8, 31), 5, pool_width=False)
    assert torch.nn.Sequential(*convolutions)(torch.zeros(2, 1, 8, 31)).shape[-2:] == (2, 31)


@pytest.mark.parametrize("evenness", [0, 0.4, 1])
def test_the_vote_finds_the_sorensen_neighbours(rooms, evenness):
    vote, rssi = models.NeighbourVote(31, 200, neighbours=5, powers=[2], evenness=evenness), torch.tensor(rooms.rssi)
    vote.remember(rssi[:200].repeat(2, 1), torch.arange(200).repeat(2))  # a repeat gets no second vote
    levels = np.nan_to_num(rooms.rssi + 105) ** 2
    levels /= levels.sum(axis=1, keepdims=True) ** evenness
    expected = cdist(levels[200:], levels[:200], "braycurtis")
    distances, places, _, _ = vote.nearest(rssi[200:])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :6], atol=1e-5)
    assert places[:, 0].tolist() == expected.argmin(axis=1).tolist()


def test_a_partial_scan_may_match_on_the_access_points_that_it_heard(rooms):
    vote = models.NeighbourVote(31, 200, neighbours=5, powers=[2], evenness=0.4)
    vote.remember(torch.tensor(rooms.rssi[:200]), torch.arange(200))
    scans = np.where(np.arange(31) % 4 == 1, rooms.rssi[200:], np.nan)
    levels, references = (np.nan_to_num(rssi + 105) ** 2 for rssi in (scans, rooms.rssi[:200]))
    overall = cdist(*(each / each.sum(axis=1, keepdims=True) ** 0.4 for each in (levels, references)), "braycurtis")
    on_heard = np.concatenate([cdist([scan[scan > 0]], references[:, scan > 0], "braycurtis") for scan in levels])
    nearest = vote.nearest(torch.tensor(scans))
    np.testing.assert_allclose(nearest.distances, np.sort(np.minimum(overall, 1.8 * on_heard))[:, :6], atol=1e-5)
    np.testing.assert_allclose(nearest.overall_distance, overall.min(axis=1), atol=1e-5)


def test_a_vote_that_loads_other_scans_answers_from_those(rooms):
    rssi, (vote, other) = torch.tensor(rooms.rssi), (models.NeighbourVote(31, 50) for _ in range(2))
    vote.remember(rssi[:50], torch.arange(50))
    other.remember(rssi[50:100], torch.arange(50))
    vote.nearest(rssi[:1])
    for name, buffer in vote.named_buffers():
        buffer.resize_(other.state_dict()[name].shape)
    vote.load_state_dict(other.state_dict())
    assert vote.nearest(rssi[50:100]).places[:, 0].tolist() == list(range(50))


def test_a_capped_vote_keeps_rare_places(rooms):
    vote = models.NeighbourVote(31, 2, max_references=10)
    vote.remember(torch.tensor(rooms.rssi), (torch.arange(225) < 3).long())
    assert vote.places.bincount().tolist() == [7, 3]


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
