"""What makes two runs the same one, and running one again."""

import shutil
import subprocess
from pathlib import Path

import pytest

from cwtloc.research.config.compose import compose
from cwtloc.research.runs.identity import code_hashes
from cwtloc.research.runs.record import Run, find_runs
from tests.helpers import FIXTURES, QUICK, ROOT

FAST = (*QUICK, "task=room")


@pytest.mark.parametrize(
    ("overrides", "runs", "never_runs"),
    [
        (
            "",
            "features.scalogram wavelets.cpu training.module augment.copies survey.splits",
            "features.psd baselines estimators.matcher locating.tracking locating.upkeep pretraining readers scanning",
        ),
        ("experiment=C", "features.psd models.networks training.callbacks", "features.scalogram"),
        (
            "experiment=knn",
            "baselines.classifiers baselines.classical locating.inference.decoder",
            "training features.psd baselines.vote",
        ),
        (
            "experiment=matcher track=live",
            "estimators.matcher.retrieval locating.tracking.particles",
            "training baselines wavelets",
        ),
    ],
)
def test_a_runs_identity_has_the_code_that_it_runs_and_no_other(overrides, runs, never_runs):
    modules = code_hashes(compose(overrides.split()).settings)
    assert {f"cwtloc.{name}" for name in runs.split()} <= modules.keys()
    assert [name for name in modules if name.removeprefix("cwtloc.").startswith(tuple(never_runs.split()))] == []


def test_a_run_records_the_commits_of_cwtloc_and_of_the_project(cwtloc):
    def git(*words, folder="."):
        return subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@b", *words],
            cwd=folder,
            capture_output=True,
            text=True,
            check=True,
        ).stdout.strip()

    Path("notes.txt").write_text("first")
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*words)
    Path("notes.txt").write_text("edited")
    cwtloc("train", "experiment=knn", "task=room", "logger=none")
    commits = find_runs(Path("runs"))[0].record.commits
    assert commits["project"] == git("rev-parse", "HEAD") + "-dirty"
    if (ROOT / ".git").exists():
        assert commits["cwtloc"].removesuffix("-dirty") == git("rev-parse", "HEAD", folder=ROOT)


@pytest.mark.parametrize("method", ["experiment=B wavelet.mu=6", "wavelet=morlet ~augment"])
def test_a_run_is_run_again_from_its_folder_under_its_name(cwtloc, method):
    cwtloc("train", *FAST, *method.split(), "hydra.run.dir=first")
    shutil.move("first", "moved")
    cwtloc("train", "--config-path", "moved", "hydra.run.dir=again")
    cwtloc("train", "--config-path", "moved", "--config-name", "config", "wavelet.mu=7", "hydra.run.dir=changed")
    first, again, changed = (Run.load(Path(name)) for name in ("moved", "again", "changed"))
    assert (first.record.method, first.record.hashes) == (again.record.method, again.record.hashes)
    assert first.predictions.equals(again.predictions) and not first.predictions.equals(changed.predictions)
    assert "wavelet.mu=7" in changed.record.method.name


def test_a_folder_that_cannot_be_run_again_says_why(refused):
    assert "repeat its command" in refused("train", "--config-path", FIXTURES / "run-v2")
    assert "a run's folder" in refused("train", "--config-path", "nowhere")
