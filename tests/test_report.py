import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cwtloc.cli.main import main
from cwtloc.evaluation.scores import score
from cwtloc.report.claims import check_claims
from cwtloc.report.figures_errors import error_distribution
from cwtloc.runs import record
from cwtloc.runs.comparison import cases_of
from tests.helpers import FIXTURES, QUICK, code_blocks

pytestmark = pytest.mark.xdist_group("report")
NASTY = "<script>$x^$ & =1"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    methods = "experiment=A,A_plain,B,C,E,G,ann_scalogram,cnn_rssi"
    main(["train", "-m", methods, "task=point", f"runs_dir={folder}", *QUICK])
    return folder


def test_each_claim_pairs_the_methods_that_it_is_about(runs):
    found = {
        (f.claim, f.first.name.split("[")[0], f.second.name.split("[")[0])
        for f in check_claims(cases_of(record.find_runs(runs)))
    }
    assert found == {
        ("Noise helps", "A", "A_plain"),
        ("Morse beats Morlet", "A", "B"),
        ("CNN beats ANN, as paired in the paper", "A", "C"),
        ("CNN beats ANN, on the same feature", "A", "ann_scalogram"),
        ("CWT beats FFT", "E", "G"),
        ("CWT beats raw RSSI", "A_plain", "cnn_rssi"),
    }


def test_the_page_stands_alone_with_its_figures_and_tables_beside_it(runs, cwtloc, refused):
    output = cwtloc("report", runs, "-o", "out.html", "--compare", "cnn_rssi", "ann_scalogram").out
    assert "8 steps of 16" in output
    page, files = Path("out.html").read_text("utf-8"), Path("out_files")
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "simulated data" in page
    for figure in (
        "wavelets",
        "accuracy",
        "samples",
        "confusion",
        "precision-recall",
        "room-errors",
        "error-cdf",
        "plan",
    ):
        assert len([*files.glob(f"*{figure}.png"), *files.glob(f"*{figure}.pdf")]) == 2
    assert (
        {path.stem for path in files.glob("*.csv")} == {path.stem for path in files.glob("*.tex")} > {"claims", "sizes"}
    )
    assert "names no method" in refused("report", runs, "--compare", "cnn_rssi", "nothing")


def test_the_error_curve_starts_at_the_share_of_exact_answers(runs):
    (case,) = cases_of(record.find_runs(runs))
    curve = error_distribution(case, case.pools[:1]).axes[0].lines[0].get_xydata()
    assert curve[1] == pytest.approx([0, case.pools[0].mean("point_accuracy")])
    assert curve[-1, 1] == pytest.approx(1)


def copy_run(target, **changes):
    shutil.copytree(FIXTURES / "run-v1", target)
    facts = json.loads((target / record.RECORD).read_text())
    for key, value in changes.items():
        facts[key] = facts[key] | value if isinstance(value, dict) else value
    return record.finish(target, record.Record(**facts))


def test_only_seeds_are_pooled(tmp_path):
    runs = [
        copy_run(tmp_path / "a"),
        copy_run(tmp_path / "same seed again"),
        copy_run(tmp_path / "b", seed=1),
        copy_run(tmp_path / "c", seed=2, hashes={"code": "other"}),
        copy_run(tmp_path / "d", seed=3, hashes={"versions": {"torch": "1"}}),
        copy_run(tmp_path / "e", seed=4, hashes={"data": "other"}),
    ]
    assert sorted(sorted(len(pool.runs) for pool in case.pools) for case in cases_of(runs)) == [[1], [1, 1, 2]]


def test_nine_hundred_classes_and_names_that_stay_text(cwtloc):
    run = copy_run(Path("runs/a"), method={"name": NASTY})
    true, rng = np.repeat([f"{NASTY}{number}" for number in range(900)], 2), np.random.default_rng(0)
    table = pd.DataFrame(
        {"true_room": true, "room": np.where(rng.random(1800) < 0.5, true, np.roll(true, 2)), "confidence": 0.5}
    )
    record.write_scores(run.folder, table, run.metrics | score(table))
    cwtloc("report", "runs")
    page = Path("runs/report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert len(page) < 2e6
    assert r"\$x\textasciicircum{}\$ \& =1" in next(Path("runs/report_files").glob("*ranking.tex")).read_text("utf-8")


def test_the_tutorial(cwtloc, data_folder):
    Path("my_features.py").write_text(code_blocks("extending.md", "python")[0])
    Path("my_conf/features").mkdir(parents=True)
    Path("my_conf/features/centred.yaml").write_text(code_blocks("extending.md", "yaml")[0])
    for line in code_blocks("extending.md", "sh")[0].replace("\\\n", "").splitlines():
        _, *words = line.split()
        # The page's own commands, with one seed and short trainings.
        words = [word.replace("seed=0,1,2", "seed=0") for word in words]
        output = cwtloc(*words[:2], *QUICK * (words[0] == "train"), *words[2:]).out
    assert re.findall(r"^(\w+), \w+ task: .* is (?:held|reversed|undecided)", output, re.MULTILINE) == [
        "library_small",
        "uci",
    ]
