"""The report on paper and on a phone, in real Chromium and real LaTeX."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from cwtloc.cli.main import main
from cwtloc.report import latex
from cwtloc.report.table import Table
from tests.made_runs import made_run, named

pytestmark = pytest.mark.xdist_group("print")
ROOMS = [
    "Кухня",
    "厨房",
    "[a] 100% & $x_1^2$ #{}~\\",
    "*Größe",
    *(f"Lecture {number} north wing" for number in range(8)),
]
METHODS = ["A_tuned[features=centred,model.depth=20,training.optimizer.lr=0.01]", "A_tuned[features=scalogram]"]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for survey in ("Корпус 2, the north campus", "uci"):
        for number, (name, seed) in enumerate((name, seed) for name in METHODS for seed in range(2)):
            table = named(ROOMS, 20, number, right=0.9 if "centred" in name else 0.5)
            made_run(folder / survey / str(number), table, name, seed=seed, survey={"name": survey})
    main(["report", str(folder), "--compare", "centred", "scalogram"])
    return folder


@pytest.fixture
def page(folder):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"]) as browser,
    ):
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto((folder / "report.html").as_uri())
        yield page


def test_every_verdict_and_interval_survives_printing_to_a4(folder, page):
    page.pdf(path=folder / "report.pdf", format="A4")
    text = subprocess.run([program("pdftotext"), "-raw", folder / "report.pdf", "-"], capture_output=True, text=True)
    rows = pd.read_csv(folder / "report_files" / "comparisons.csv")
    assert rows["Verdict"].tolist() == ["held", "held"]
    for interval in rows["First − second [95% interval]"]:
        assert f"held {interval.lstrip(chr(39))}" in " ".join(text.stdout.split())
    # Chromium shrinks a page that is too wide, which would hide a fault from the check above.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_scores_are_in_view_at_390_px_and_figures_can_be_read(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    edges = page.eval_on_selector_all("td", "cells => cells.map(cell => cell.getBoundingClientRect().right)")
    assert len(edges) > 20 and max(edges) <= 390
    assert page.locator("td[data-title='Room accuracy, %']").first.is_visible()
    assert max(page.eval_on_selector_all("img", "all => all.map(each => each.getBoundingClientRect().right)")) <= 390
    page.locator("img").first.click()
    assert page.locator("img").first.bounding_box()["width"] / (7 * 72) * 9 >= 11  # px high, for 9 pt in 7 inches
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


@pytest.mark.parametrize("width", [660, 768])
def test_no_table_scrolls_on_a_tablet(page, width):
    page.set_viewport_size({"width": width, "height": 1000})
    assert page.eval_on_selector_all(".scroll", "all => all.every(each => each.scrollWidth <= each.clientWidth)")


def test_a_table_follows_centering(tmp_path):
    (tmp_path / "small.tex").write_text(latex.to_latex(Table(pd.DataFrame({"Left": ["a"], "Right": ["1"]}))), "utf-8")
    (tmp_path / "main.tex").write_text(latex.document(["small"]).replace(r"\input", r"\centering\input"), "utf-8")
    compiled(tmp_path, "main")
    boxes = subprocess.run([program("pdftotext"), "-bbox", tmp_path / "main.pdf", "-"], capture_output=True, text=True)
    assert float(re.search(r'xMin="([\d.]+)"[^>]*>Left', boxes.stdout)[1]) > 250  # of A4's 595 points


@pytest.mark.parametrize("columns", range(8, 30))
def test_no_lone_column_spills_into_a_table_of_its_own(columns):
    cells = pd.DataFrame({f"Survey {column}": ["12.34"] for column in range(columns)})
    assert min(map(len, re.findall(r"tabular\}\{@\{\}(\w+)@", latex.to_latex(Table(cells))))) > 3


def compiled(folder, name):
    """The log and the text of a document, compiled without the guard that would shrink a table to fit."""
    for path in folder.glob("*.tex"):
        path.write_text(re.sub(r"\\resizebox\{.*?\\fi\}\{!\}", r"\\mbox", path.read_text("utf-8")), "utf-8")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", name]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout[-2000:]
    text = subprocess.run(
        [program("pdftotext"), "-raw", f"{name}.pdf", "-"], cwd=folder, capture_output=True, text=True
    )
    return log.stdout, text.stdout


def test_all_tables_compile_and_fit_the_page(folder, tmp_path):
    shutil.copytree(folder / "report_files", tmp_path / "files")
    assert r"\textbf{" in (tmp_path / "files" / "leaderboard.tex").read_text("utf-8")
    log, text = compiled(tmp_path / "files", "all-tables")
    assert "Overfull" not in log
    assert "Kukhnya" in text and "100% &" in text


def test_a_table_too_wide_and_too_long_is_split_and_loses_no_cell(tmp_path):
    cells = pd.DataFrame({f"Survey {column}": [f"{row}.{column:02}" for row in range(120)] for column in range(30)})
    (tmp_path / "big.tex").write_text(latex.to_latex(Table(cells)), "utf-8")
    (tmp_path / "main.tex").write_text(latex.document(["big"]), "utf-8")
    log, text = compiled(tmp_path, "main")
    assert "Overfull" not in log
    assert set(text.split()) >= set(cells.to_numpy().ravel())
