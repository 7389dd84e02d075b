import pandas as pd
import pytest
import torch
from omegaconf import OmegaConf

from cwtloc.config.settings import compose_settings
from cwtloc.runs.identity import method_settings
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


def test_batch_norm_has_the_statistics_of_the_final_weights(rooms):
    fitted, _, _ = trained(rooms, "experiment=cnn_rssi", "task=room", "training.batch_size=128")
    pipeline = pipeline_of(fitted)
    with torch.no_grad():
        inputs = pipeline.network[2](pipeline.featurise(torch.tensor(fitted.examples.rssi())))
    torch.testing.assert_close(pipeline.network[3].running_var, inputs.var(dim=(0, 2, 3)), rtol=0.05, atol=0)
