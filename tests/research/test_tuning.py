import pandas as pd
import pytest
import torch
from omegaconf import OmegaConf

from cwtloc.research.config.settings import CONFIG_DIR, compose_settings
from cwtloc.research.runs.identity import method_settings
from experiments import tuning
from tests.helpers import pipeline_of, trained


def test_plain_train_is_the_tuned_reading_and_the_letters_stay_literal():
    assert compose_settings([]) == compose_settings(["experiment=A_tuned"])
    literal, old_default = compose_settings(["experiment=A"]), compose_settings(["~experiment"])
    assert (literal["features"]["scaling"], literal["wavelet"]["beta"], literal["model"]["depth"]) == ("max", 20, 15)
    assert method_settings(literal) | {"training": old_default["training"]} == method_settings(old_default)


@pytest.mark.parametrize("name", tuning.SPACES)
def test_each_preset_is_the_winner_of_its_recorded_search(name):
    trials = pd.read_csv(tuning.RESULTS / f"{name}.csv")
    assert len(trials) == tuning.TRIALS
    settings = OmegaConf.create(compose_settings([f"experiment={name}_tuned"]))
    for key, value in trials[trials["best so far"]].iloc[-1].filter(like=".").items():
        assert OmegaConf.select(settings, key) == (None if pd.isna(value) else value)


@pytest.mark.parametrize("name", tuning.SPACES)
def test_the_search_spends_its_whole_budget_on_distinct_trials_and_keeps_the_best(name, monkeypatch):
    def errors(space, settings, building):
        return {"error": 1 + (settings["augment.sigma_db"] != 2) + (settings["training.patience"] != 14)}

    monkeypatch.setattr(tuning, "validation_errors", errors)
    monkeypatch.setattr(tuning, "uji_building", lambda: None)
    best, trials = tuning.search(tuning.SPACES[name])
    assert (best["augment.sigma_db"], best["training.patience"]) == (2, 14)
    assert len(trials.drop_duplicates()) == tuning.TRIALS


def test_the_presets_teach_positions_as_their_recorded_search_chose():
    trials = pd.read_csv(tuning.RESULTS / "positions.csv")
    best = trials.loc[trials["geometric mean"].idxmin()].filter(like="decode.")
    settings = OmegaConf.create(compose_settings(["experiment=C_tuned_plain"]))
    assert {key: OmegaConf.select(settings, key) for key in best.index} == best.to_dict()


def test_a_written_preset_is_the_committed_one(tmp_path):
    best = {"features.scaling": "none", "augment.sigma_db": 2, "training.optimizer.lr": 0.002}
    tuning.write_preset("ann_rssi", tuning.SPACES["ann_rssi"], best, tmp_path)
    for name in ("experiment/ann_rssi_tuned.yaml", "model/ann/ann_rssi_tuned.yaml"):
        assert (tmp_path / name).read_text() == (CONFIG_DIR / name).read_text()


def test_batch_norm_has_the_statistics_of_the_final_weights(rooms):
    fitted, _, _ = trained(rooms, "experiment=cnn_rssi", "task=room", "training.batch_size=128")
    pipeline = pipeline_of(fitted)
    with torch.no_grad():
        inputs = pipeline.network[2](pipeline.featurise(torch.tensor(fitted.examples.rssi())))
    torch.testing.assert_close(pipeline.network[3].running_var, inputs.var(dim=(0, 2, 3)), rtol=0.05, atol=0)
