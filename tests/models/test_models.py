import pytest
import torch

from cwtloc import models


@pytest.mark.parametrize("network", [models.CNN, models.ANN, models.MLP, models.ResNet18])
@pytest.mark.parametrize("shape", [(1, 21, 31), (1, 5, 8), (16,), (7,), (1, 1, 1), (5, 1, 31)])
def test_every_network_takes_every_feature(network, shape):
    assert network(shape, 3)(torch.rand(2, *shape)).shape == (2, 3)


@pytest.mark.parametrize("depth", range(10, 31))
def test_depth_counts_each_operation(depth):
    layers = [layer for layer in models.CNN((1, 5, 8), 3, depth) if "latten" not in type(layer).__name__]
    assert len(layers) + 1 == depth  # the softmax is applied outside


def test_the_papers_wording_has_fifteen_dense_layers():
    assert (
        sum(isinstance(layer, torch.nn.Linear) for layer in models.CNN((1, 5, 8), 3, depth=15, dense_layers=15)) == 15
    )


def test_a_cnn_can_keep_every_access_points_column():
    *convolutions, _, _, _ = models.CNN((1, 8, 31), 5, depth=15, pool_width=False)
    assert torch.nn.Sequential(*convolutions)(torch.zeros(2, 1, 8, 31)).shape[-2:] == (2, 31)
