from pathlib import Path

import pandas as pd
import pytest

from cwtloc.research import search
from cwtloc.research.runs.record import find_runs

SEARCH = (
    "train",
    "hparams_search=default",
    "experiment=trees",
    "task=position",
    "logger=none",
    "model.trees=1,3,200",
    "normalise.cutoff_dbm=interval(-110,-60)",
)


def trials(runs_dir="runs/optuna"):
    (path,) = Path(runs_dir).glob("search-*/trials.csv")
    return pd.read_csv(path)


def test_a_search_starts_from_the_present_settings_and_minimises_the_runs_validation_error(cwtloc):
    output = cwtloc(*SEARCH, "hparams_search.trials=3").out
    table = trials()
    assert table.iloc[0, 1:].to_dict() == {"features.scaling": "none", "model.trees": 200, "normalise.cutoff_dbm": -110}
    assert sorted(table["val_error"]) == pytest.approx(
        sorted(run.validation_error for run in find_runs(Path("runs"))), abs=1e-4
    )
    assert f"The lowest val_error is {table['val_error'].min():.4f}" in output


def test_an_interrupted_search_resumes_and_ends_as_an_unbroken_one(cwtloc, monkeypatch):
    cwtloc(*SEARCH, "hparams_search.trials=4", "runs_dir=unbroken")
    calls, run = [], search.run_overrides

    def third_is_interrupted(*arguments, **settings):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return run(*arguments, **settings)

    monkeypatch.setattr(search, "run_overrides", third_is_interrupted)
    with pytest.raises(SystemExit):
        cwtloc(*SEARCH, "hparams_search.trials=3")
    assert "earlier: 2 of 4" in cwtloc(*SEARCH, "hparams_search.trials=4").out
    assert len(calls) == 5
    pd.testing.assert_frame_equal(trials(), trials("unbroken"))


def test_the_space_is_what_the_method_has_and_the_command_leaves_open(cwtloc, refused):
    cwtloc(
        "train",
        "hparams_search=default",
        "hparams_search.trials=2",
        "experiment=D_tuned",
        "task=room",
        "logger=none",
        "training.max_steps=2",
        "optimizer.lr=0.001",
    )
    assert {"wavelet.real", "features.window"} < set(trials()) and not {
        "wavelet.beta",
        "model.depth",
        "optimizer.lr",
    } & set(trials())
    assert "none of the search's settings" in refused("train", "hparams_search=default", "experiment=matcher")
    assert "has no effect" in refused("train", "hparams_search=default", "experiment=knn", "wavelet.beta=1,2")
