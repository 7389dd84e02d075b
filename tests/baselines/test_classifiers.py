import sys

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

from cwtloc import baselines


@pytest.fixture
def samples():
    values = torch.rand(150, 6, generator=torch.manual_seed(0))
    return values[:100], (values[:100, 0] + values[:100, 1] > 1).long(), values[100:]


def test_trees_as_tensors_match_scikit_learn(samples):
    train, labels, test = samples
    trees = baselines.ExtraTrees((6,), 2, trees=5)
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

    baselines.ExtraTrees((4,), 3, trees=6).fit(torch.rand(30, 4), torch.arange(30) % 3, None, None)
    held = counts[-1]
    note()
    assert len(held) == 4 and held == counts[-1]


def test_knn_takes_the_k_that_validation_prefers(samples):
    train, labels, test = samples
    expected = torch.tensor(KNeighborsClassifier(9, metric="braycurtis").fit(train, labels).predict_proba(test))
    knn = baselines.NearestNeighbours((6,), 2, "sorensen")
    knn.fit(train, labels, test, lambda votes: float((votes - expected).abs().sum()))
    assert (knn.k, knn.power) == (9, 1)
    np.testing.assert_allclose(knn(test).softmax(dim=1), expected, atol=2e-3)


def test_knn_takes_the_distance_that_validation_prefers_and_agrees_with_scipy():
    references, scans = torch.rand(2, 60, 9, generator=torch.manual_seed(0)).sub(0.3).clamp(min=0)
    nearest = torch.tensor(cdist(scans, references, "braycurtis").argmin(axis=1))
    knn = baselines.NearestNeighbours((9,), 60, ["euclidean", "sorensen"], neighbours=[1], powers=[1])
    knn.fit(references, torch.arange(60), scans, lambda votes: float((votes.argmax(dim=1) != nearest).sum()))
    assert torch.equal(knn(scans).argmax(dim=1), nearest)
    assert not torch.equal(torch.cdist(scans, references).argmin(dim=1), nearest)
