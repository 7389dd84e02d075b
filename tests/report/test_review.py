"""What a reviewer asks of a report: costs, breakdowns, main effects, and an allowance for many comparisons."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cwtloc.report.figures_trends import over_factors
from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.comparison.effects import main_effects
from cwtloc.research.comparison.studies import find_studies
from cwtloc.research.runs.record import find_runs
from tests.helpers import QUICK, wide_table
from tests.made_runs import made_run


def errors(mean_m, seed=0, scans=200):
    error_m = mean_m + np.random.default_rng(seed).normal(0, 0.3, scans)
    return pd.DataFrame({"spot": range(scans), "true_x": range(scans), "true_y": 0, "x": 0, "y": 0, "error_m": error_m})


def sweep(folder, effect_of, **levels):
    runs = []
    for number, values in enumerate(itertools.product(*levels.values())):
        factors, table = dict(zip(levels, values, strict=True)), errors(5 + effect_of(*values), number)
        runs.append(made_run(folder / str(number), table, str(number), task="position", method={"factors": factors}))
    return runs


def test_main_effects_are_those_of_a_linear_regression(tmp_path):
    runs = sweep(tmp_path, lambda size, kind: float(size) / 10, size=["10", "2", "30"], kind=["a", "b"])
    design = pd.get_dummies(pd.DataFrame(run.record.method.factors for run in runs)).drop(columns=["size_2", "kind_a"])
    fitted = np.linalg.lstsq(design.assign(one=1).astype(float), [run.metrics["mean_error_m"] for run in runs])[0]
    effects = {f"{each.factor}_{each.level}": each.finding for each in main_effects(cases_of(runs)[0])}
    assert [effects[name].difference.mean for name in design] == pytest.approx(fitted[:-1])
    assert [effects[name].corrected_verdict for name in design] == ["reversed", "reversed", "undecided"]


def test_a_missing_combination_does_not_bias_a_main_effect(tmp_path):
    runs = sweep(tmp_path, lambda size, kind: float(size), size=["0", "9"], kind=["a", "b"])[:-1]
    (effect,) = (each for each in main_effects(cases_of(runs)[0]) if each.factor == "kind")
    assert (effect.pairs, effect.finding.difference.mean) == (1, pytest.approx(0, abs=0.1))


def test_a_numeric_factor_gets_a_curve_for_each_method(tmp_path):
    runs = sweep(
        tmp_path,
        lambda kept, method: (method == "b") - float(kept),
        keep_points=["1", "0.5", "0.25"],
        experiment=["a", "b"],
    )
    ((factor, (figure,)),) = over_factors(cases_of(runs)[0])
    assert (factor, [text.get_text() for text in figure.legends[0].texts]) == ("keep_points", ["a", "b"])
    np.testing.assert_allclose(figure.axes[0].lines[1].get_xydata(), [[0.25, 5.75], [0.5, 5.5], [1, 5]], atol=0.1)


def test_a_study_of_true_ties_claims_nothing_once_their_number_is_allowed_for(tmp_path):
    study = {"question": "?", "baseline": {"a": "0"}, "others": {}}
    tables = [errors(5).assign(error_m=5.0), *(errors(5, seed) for seed in range(100, 160))]
    runs = [
        made_run(tmp_path / str(a), table, str(a), task="position", study=study | {"variant": {"a": str(a)}})
        for a, table in enumerate(tables)
    ]
    (found,) = find_studies(cases_of(runs))
    assert any(finding.verdict != "undecided" for finding in found.findings)
    assert "none scored clearly better and none clearly worse" in found.answer


def test_the_report_has_costs_and_scores_by_device(cwtloc, rooms):
    wide_table(rooms).assign(device=np.tile(["007", "=b", "c"], 75)).to_csv("survey.csv", index=False)
    cwtloc("train", "-m", "experiment=C_tuned,knn", "data=file", "data.path=survey.csv", "task=room", *QUICK)
    cwtloc("report", "runs")
    files = Path("runs/report_files")
    costs = pd.read_csv(next(files.glob("*-costs.csv")), index_col="Method", thousands=",", na_values="–")
    assert costs.loc["C_tuned (batch_size=16, max_steps=8)", "Parameters"] == 17 * 2500 + 2501 * 5
    assert (costs[["Stored, MB", "A scan, ms"]] > 0).all(axis=None)
    (knn,) = (run.predictions for run in find_runs(Path("runs")) if run.record.method.name == "knn")
    expected = 100 * (knn["room"] == knn["true_room"]).groupby(knn["device"]).mean()
    table = pd.read_csv(next(files.glob("*-by-device.csv")), dtype={"Device": str})
    assert table["Device"].tolist() == ["007", "'=b", "c"]
    np.testing.assert_allclose(table["knn"], expected, atol=0.051)
    assert list(files.glob("*-by-device.pdf"))


def test_the_library_is_scored_month_by_month(cwtloc, data_folder):
    cwtloc("train", "data=library_months", "experiment=knn", "keep_scans=0.02", "logger=none")
    cwtloc("report", "runs")
    table = pd.read_csv(next(Path("runs/report_files").glob("*-by-month.csv")), thousands=",")
    assert (table["Month"].tolist(), table["Scans"][0]) == (list(range(1, 26)), 3120 / 6)
