import io
import re
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

from cwtloc.cli.main import main
from cwtloc.report import figures_studies, style
from cwtloc.report.figures_errors import error_distribution
from cwtloc.report.figures_plan import error_map
from cwtloc.report.selection import Selection, in_detail
from cwtloc.research.comparison.cases import cases_of
from cwtloc.research.comparison.claims import check_claims, training_of
from cwtloc.research.comparison.studies import find_studies
from cwtloc.research.runs import record
from tests.helpers import QUICK, code_blocks
from tests.made_runs import made_run, named, positions

pytestmark = pytest.mark.xdist_group("report")
NASTY = "<script>$x^$ & =1"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    methods = "experiment=A,A_plain,B,C,E,G,ann_scalogram,cnn_rssi"
    main(["train", "-m", methods, "task=point", f"runs_dir={folder}", *QUICK])
    return folder


def test_each_claim_pairs_the_methods_that_it_is_about(runs):
    found = {(f.claim, f.first.name, f.second.name) for f in check_claims(cases_of(record.find_runs(runs)))}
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
    assert not re.search(r'(src|href)="(?!data:|#|out_files/)', page)
    assert [Path(link).exists() for link in re.findall(r'href="(.*pdf)"', page)] == [True] * page.count("<img")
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
        {path.stem for path in files.glob("*.csv")} ^ {"all-tables", "captions"}
        == {path.stem for path in files.glob("*.tex")}
        > {"claims", "sizes"}
    )
    assert "names no method" in refused("report", runs, "--compare", "cnn_rssi", "nothing")


def test_the_error_curve_starts_at_the_share_of_exact_answers(runs):
    (case,) = cases_of(record.find_runs(runs))
    curve = error_distribution(case, Selection(case.pools[:1]))[0].axes[0].lines[0].get_xydata()
    assert curve[1] == pytest.approx([0, case.pools[0].mean("point_accuracy")])
    assert curve[-1, 1] == pytest.approx(1)


def test_tuned_presets_meet_their_own_kind_and_the_papers_theirs(cwtloc):
    methods = "A_tuned,A_tuned_plain,B_tuned,C_tuned,E_tuned,G_tuned,cnn_rssi_tuned,A,B"
    cwtloc("train", "-m", f"experiment={methods}", "task=room", *QUICK)
    found = check_claims(cases_of(record.find_runs(Path("runs"))))
    assert {(f.claim, training_of(f.first), f.first.name, f.second.name) for f in found} == {
        ("Noise helps", "early stopping", "A_tuned", "A_tuned_plain"),
        ("Morse beats Morlet", "early stopping", "A_tuned", "B_tuned"),
        ("Morse beats Morlet", "paper's steps", "A", "B"),
        ("CNN beats ANN, as paired in the paper", "early stopping", "A_tuned", "C_tuned"),
        ("CWT beats FFT", "early stopping", "E_tuned", "G_tuned"),
        ("CWT beats raw RSSI", "early stopping", "A_tuned", "cnn_rssi_tuned"),
        ("CWT beats raw RSSI", "early stopping", "B_tuned", "cnn_rssi_tuned"),
    }


def test_a_study_opens_with_its_answer_and_an_interval_for_every_variant(cwtloc):
    cwtloc("train", "study=wavelets", "seed=0", "wavelet.beta=3,20", "wavelet.gamma=2,3", "task=room", *QUICK)
    output = cwtloc("report", "runs").out
    assert re.match(
        r"simulated, room task.*: the baseline, beta=20, gamma=3, has \d+.\d% of rooms right. Of 3 var", output
    )
    page = Path("runs/report.html").read_text("utf-8")
    assert re.search("<h2>(.*)</h2>", page)[1].startswith("Does another Morse wavelet beat")
    table = pd.read_csv(next(Path("runs/report_files").glob("study-*.csv")), dtype=str)
    scores, gaps = (
        table.iloc[:, 1].astype(float),
        table.iloc[1:, 2].str.extract(r"^'?(\S+) \[")[0].str.replace("−", "-"),
    )
    np.testing.assert_allclose(gaps.astype(float), scores[1:] - scores[0], atol=0.11)
    (study,) = find_studies(cases_of(record.find_runs(Path("runs"))))
    axis = figures_studies.grid(study)[0].axes[0]
    assert (axis.get_xlabel(), axis.get_ylabel()) == ("β", "γ")
    assert axis.images[0].get_array()[1, 1] == pytest.approx(scores[0], abs=0.05)


def test_the_protocol_study_compares_across_splits(cwtloc):
    cwtloc("train", "study=protocol", "seed=0", "experiment=A", "task=room", *QUICK)
    (study,) = find_studies(cases_of(record.find_runs(Path("runs"))))
    assert len(study.findings) == 2
    for finding in study.findings:
        gap = finding.first.mean("room_accuracy") - study.baseline.mean("room_accuracy")
        assert finding.difference.low < finding.difference.mean == pytest.approx(gap)


def test_the_error_map_shows_every_scan_on_every_floor(tmp_path):
    table = positions(floors=14)
    (case,) = cases_of([made_run(tmp_path, table, task="position")])
    figures = error_map(case, case.pools[0])
    axes = [axis for figure in figures for axis in figure.axes if "mean" in axis.get_title()]
    assert [axis.get_title().partition(":")[0] for axis in axes] == [f"floor {number}" for number in range(14)]
    for axis, (_, scans) in zip(axes, table.groupby(table["true_floor"].astype(int)), strict=True):
        dots, crosses = axis.collections
        wrong = scans["floor"] != scans["true_floor"]
        assert (len(dots.get_offsets()), len(crosses.get_offsets())) == ((~wrong).sum(), wrong.sum())
        assert f"mean {scans['error_m'].mean():.1f} m" in axis.get_title()
        worst = scans[~wrong].nlargest(1, "error_m")[["true_x", "true_y"]]
        np.testing.assert_allclose(dots.get_offsets()[-1:], worst)
        assert dots.get_facecolors()[-1, :3].sum() < dots.get_facecolors()[0, :3].sum()


def test_a_figure_says_which_methods_it_leaves_out_and_keeps_those_compared(tmp_path):
    runs = [made_run(tmp_path / str(n), positions(error_m=1 + n), f"m{n}", task="position") for n in range(20)]
    (case,) = cases_of(runs)
    (figure,) = error_distribution(case, in_detail(case, {"m19"}))
    assert [text.get_text() for text in figure.legends[0].texts] == [*(f"m{n}" for n in range(11)), "m19"]
    assert "12 of 20 methods" in figure.note


def test_files_for_a_paper_have_no_title_and_whole_legends(cwtloc):
    names = [
        f"A method with a very long name that differs only in {part} its middle, and then goes on" for part in "ab"
    ]
    runs = [
        made_run(Path(f"runs/{n}"), positions(error_m=1 + n), name, task="position") for n, name in enumerate(names)
    ]
    (case,) = cases_of(runs)
    (figure,) = error_distribution(case, in_detail(case, ()))
    assert [" ".join(text.get_text().split()) for text in figure.legends[0].texts] == names
    assert not figure.texts
    cwtloc("report", "runs")
    captions = pd.read_csv("runs/report_files/captions.csv")
    assert set(captions["file"]) == {path.stem for path in Path("runs/report_files").glob("*.pdf")}
    assert figure.title in set(captions["title"])


def test_an_undecided_variant_is_not_called_level(tmp_path):
    study = {"question": "?", "baseline": {"a": "1"}, "others": {}}
    runs = [made_run(tmp_path / a, named(list("xyz"), 9, int(a)), a, study=study | {"variant": {"a": a}}) for a in "12"]
    assert "Whether a=2 is better or worse is undecided" in find_studies(cases_of(runs))[0].answer


def test_labels_stay_distinct_and_drawable():
    names = [
        "Lecture 101 north wing",
        "Lecture 102 north wing",
        *(f"{'a' * 60}{n}{'a' * 60}" for n in range(2)),
        "厨房",
    ]
    assert len(set(style.labels(names[:2], 14))) == 2
    with matplotlib.rc_context(style.settings()), warnings.catch_warnings(action="error"):
        figure, (axis,) = style.panels("Кухня, 厨房, ครัว")
        axis.set_yticks(range(5), style.labels(names, 14))
        figure.savefig(io.BytesIO())  # Matplotlib warns of each box that it draws for a letter
    assert len({label.get_text() for label in axis.get_yticklabels()}) == 5


def test_exported_counts_are_of_one_pass_whatever_the_seeds(cwtloc):
    for seed in range(3):
        made_run(Path(f"runs/{seed}"), named(["a", "b"], 50, seed), seed=seed)
    cwtloc("report", "runs")
    files = Path("runs/report_files")
    assert pd.read_csv(next(files.glob("*precision-recall.csv")))["scans"].tolist() == [50, 50]
    cells = pd.read_csv(next(files.glob("*confusion.csv")))
    assert cells.groupby("true")["scans"].sum().tolist() == pytest.approx([50, 50], abs=0.02)
    assert "True room & a & b" in next(files.glob("*confusion.tex")).read_text().replace("\\\\", " ").replace(
        r"\end{tabular}", ""
    )


def test_a_new_report_removes_its_own_stale_files_and_names_damaged_runs(cwtloc):
    for name in "abc":
        made_run(Path(f"runs/{name}"), named(["x", "y"], 20, ord(name)), name)
    Path("out").mkdir()
    cwtloc("report", "runs", "-o", "out", "--compare", "a", "b")
    Path("out/report_files/mine.tex").write_text("kept")
    assert Path("out/report_files/comparisons.csv").exists()
    Path("runs/b/predictions.csv").write_text(Path("runs/b/predictions.csv").read_text()[:200])
    Path("runs/c/samples.npz").write_bytes(b"PK\x03\x04")
    errors = cwtloc("report", "runs", "-o", "out").err
    page = Path("out/report.html").read_text("utf-8")
    for damaged in ("b/predictions.csv is damaged", "c/samples.npz is damaged"):
        assert damaged in errors and damaged in page
    assert not list(Path("out").rglob("comparisons.*"))
    assert Path("out/report_files/mine.tex").exists()
    assert "spread between" not in page and "What the network sees" not in page


def test_nine_hundred_classes_and_names_that_stay_text(cwtloc):
    made_run(Path("runs/a"), named([f"{NASTY}{number}" for number in range(900)], 2), NASTY)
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
