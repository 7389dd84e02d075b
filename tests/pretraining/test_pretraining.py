import json

import numpy as np
import pytest
import torch

from cwtloc.datasets import public
from cwtloc.estimators.matcher.weights import choose_weights
from cwtloc.pretraining import sites
from cwtloc.pretraining.optimizer import orthogonalised
from cwtloc.pretraining.radio_sum import SumOverRadios, sum_over_radios
from tests.helpers import wide_table


def test_the_hand_written_gradient_is_autograds():
    weight, pairs, bias, gate = (
        torch.randn(*shape, dtype=torch.double, generator=torch.manual_seed(1))
        for shape in ((3, 4), (4, 9, 5, 6), (3, 9, 6), (9, 6))
    )
    learnt = [each.requires_grad_() for each in (weight, bias, gate)]
    own, reference = (
        torch.autograd.grad(total(weight, pairs, bias, gate).sin().sum(), learnt)
        for total in (SumOverRadios.apply, sum_over_radios)
    )
    torch.testing.assert_close(own, reference)


def test_orthogonalising_keeps_the_singular_vectors_and_evens_their_values():
    matrix = torch.randn(40, 12, generator=torch.manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    torch.testing.assert_close(left.T @ orthogonalised(matrix) @ right.T, torch.eye(12), atol=0.35, rtol=0)


@pytest.mark.parametrize("name", ["tampere", "robot", "dsi"])
def test_pretraining_never_draws_an_official_test_scan(data_folder, name):
    survey = getattr(public, name)()
    training = survey.take((survey.labels["part"] == "train").to_numpy() & (survey.heard.counts() > 0))
    np.testing.assert_array_equal(sites.SITES[name]().stale.dbm, training.heard.dbm)


def test_pretraining_writes_weights_that_a_fit_can_use(cwtloc, rooms):
    none = [f"episodes.{site}=0" for site in sites.SITES if site != "homes"]
    output = cwtloc(
        "pretrain", "episodes.homes=25", *none, "steps=60", "batch_size=16", "workers=1", "output=own.onnx"
    ).out
    assert "Wrote own.onnx" in output
    assert choose_weights("own.onnx", "").trained_on == {"homes": sites.CREDITS["homes"]}
    wide_table(rooms).to_csv("survey.csv", index=False)
    cwtloc("fit", "survey.csv", "-o", "home.onnx", "--quick", "matcher.weights=own.onnx")
    assert json.loads(cwtloc("evaluate", "home.onnx", "survey.csv", "--json").out)["room_accuracy"] > 0.9
