import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from cwtloc import baselines


@pytest.mark.parametrize("evenness", [0, 0.4, 1])
def test_the_vote_finds_the_sorensen_neighbours(rooms, evenness):
    vote, rssi = baselines.NeighbourVote(31, 200, neighbours=5, powers=[2], evenness=evenness), torch.tensor(rooms.rssi)
    vote.remember(rssi[:200].repeat(2, 1), torch.arange(200).repeat(2))  # a repeat gets no second vote
    levels = np.nan_to_num(rooms.rssi + 105) ** 2
    levels /= levels.sum(axis=1, keepdims=True) ** evenness
    expected = cdist(levels[200:], levels[:200], "braycurtis")
    distances, places, _, _ = vote.nearest(rssi[200:])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :6], atol=1e-5)
    assert places[:, 0].tolist() == expected.argmin(axis=1).tolist()


def test_a_partial_scan_may_match_on_the_access_points_that_it_heard(rooms):
    vote = baselines.NeighbourVote(31, 200, neighbours=5, powers=[2], evenness=0.4)
    vote.remember(torch.tensor(rooms.rssi[:200]), torch.arange(200))
    scans = np.where(np.arange(31) % 4 == 1, rooms.rssi[200:], np.nan)
    levels, references = (np.nan_to_num(rssi + 105) ** 2 for rssi in (scans, rooms.rssi[:200]))
    overall = cdist(*(each / each.sum(axis=1, keepdims=True) ** 0.4 for each in (levels, references)), "braycurtis")
    on_heard = np.concatenate([cdist([scan[scan > 0]], references[:, scan > 0], "braycurtis") for scan in levels])
    nearest = vote.nearest(torch.tensor(scans))
    np.testing.assert_allclose(nearest.distances, np.sort(np.minimum(overall, 1.8 * on_heard))[:, :6], atol=1e-5)
    np.testing.assert_allclose(nearest.overall_distance, overall.min(axis=1), atol=1e-5)


def test_a_vote_that_loads_other_scans_answers_from_those(rooms):
    rssi, (vote, other) = torch.tensor(rooms.rssi), (baselines.NeighbourVote(31, 50) for _ in range(2))
    vote.remember(rssi[:50], torch.arange(50))
    other.remember(rssi[50:100], torch.arange(50))
    vote.nearest(rssi[:1])
    for name, buffer in vote.named_buffers():
        buffer.resize_(other.state_dict()[name].shape)
    vote.load_state_dict(other.state_dict())
    assert vote.nearest(rssi[50:100]).places[:, 0].tolist() == list(range(50))


def test_a_capped_vote_keeps_rare_places(rooms):
    vote = baselines.NeighbourVote(31, 2, max_references=10)
    vote.remember(torch.tensor(rooms.rssi), (torch.arange(225) < 3).long())
    assert vote.places.bincount().tolist() == [7, 3]
