import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import softmax

from cwtloc.graphs import Graph, evaluate
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.inference.decoder import Calibration, Decoder
from cwtloc.runtime import open_session
from cwtloc.survey.frame import Frame
from cwtloc.survey.places import Places


def formula(values):
    table, groups = values["table"], values["groups"]
    return {
        "sums": (2.0 - table / 4.0).sum_by(groups, 3),
        "best": table.take_each(table.argmax()),
        "masked": (table > 0.5).where(table.sqrt(), -1.0).part(1).max(1, keep=False),
    }


@given(st.integers(0, 99), st.integers(1, 5), st.integers(2, 9))
def test_a_formula_gives_what_numpy_does_whether_run_or_baked_into_a_file(seed, rows, columns):
    rng = np.random.default_rng(seed)
    table, groups = rng.random((rows, columns), np.float32), rng.integers(3, size=columns)
    expected = [
        (2 - table / 4) @ np.eye(3)[groups],
        table.max(axis=1, keepdims=True),
        np.where(table > 0.5, np.sqrt(table), -1)[:, 1:].max(axis=1),
    ]
    graph = Graph()
    baked = graph.model(
        formula({"table": graph.input("x", table.dtype, ["n", columns]), "groups": graph.constant(groups)})
    )
    from_file = open_session(baked.SerializeToString()).run(None, {"x": table})
    for results in (evaluate(formula, {"table": table, "groups": groups}).values(), from_file):
        for result, reference in zip(results, expected, strict=True):
            np.testing.assert_allclose(result, reference, rtol=1e-5)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_any_number_of_estimators_fuse_by_either_mean(count):
    rng = np.random.default_rng(count)
    chances, shares = rng.dirichlet(np.ones(7), (count, 4)).astype(np.float32), rng.dirichlet(np.ones(count))
    scores = {str(number): {"probabilities": each} for number, each in enumerate(chances)}
    named = {name: None if name == "0" else share for name, share in zip(scores, shares, strict=True)}
    arithmetic, geometric = (Fusion.of(named, mean)(scores)["probabilities"] for mean in ("arithmetic", "geometric"))
    np.testing.assert_allclose(arithmetic, np.tensordot(shares, chances, 1), atol=1e-6)
    np.testing.assert_allclose(geometric, softmax(np.tensordot(shares, np.log(chances), 1), axis=1), atol=1e-5)


def test_on_a_fine_grid_a_broad_peak_outweighs_a_smaller_sharp_one():
    grid = np.indices((60, 20)).reshape(2, -1).T * 0.5
    broad, sharp = (
        np.exp(-np.square(grid - at).sum(axis=1) / (2 * width**2)) for at, width in (([5, 5], 3), ([25, 5], 1))
    )
    chances = 0.7 * broad / broad.sum() + 0.3 * sharp / sharp.sum()
    decoder = Decoder(Places(pd.DataFrame(grid, columns=["x", "y"]), Frame()), anywhere=True)
    calibration = Calibration(smoothing_m=0.5, radius_scale=1, radius_offset_m=0)
    outputs = decoder({"probabilities": chances[None].astype(np.float32)}, calibration)
    median = minimize(lambda at: chances @ np.linalg.norm(grid - at, axis=1), [10.1, 5.1])
    assert np.linalg.norm(outputs["position"][0] - median.x) < 0.5
    assert outputs["radius_m"][0] == pytest.approx(median.fun, rel=0.02)
