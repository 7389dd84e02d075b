import io
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from cwtloc import api
from cwtloc.datasets import public, simulated
from cwtloc.holdout.fit import fit_method
from cwtloc.locating.evaluation.predictions import prediction_table
from cwtloc.locating.evaluation.scores import score
from cwtloc.locating.fitting.export import export_model
from cwtloc.research.config.build import make_experiment, make_method
from cwtloc.research.config.compose import compose
from cwtloc.research.fit import fit_config, make_fit
from cwtloc.research.train import train_network
from tests.helpers import ROOT, trained, wide_table

SHORT = "training.max_steps=150"


@pytest.mark.parametrize(
    "overrides",
    [
        "features.colormap=jet",
        "features=psd model=ann",
        "features=rssi_cwt model=cnn_dense15 wavelet=morlet_real",
        "features=rssi_fft model=resnet18",
        "experiment=soro_lee features=rssi_image",
        "experiment=recommended_wavelet decode.max_places=8",
        "experiment=recommended_vote",
        "features=scalogram_paper model=cnn_paper large",
    ],
)
def test_the_exported_model_agrees_with_torch(tmp_path, overrides):
    """On real scans where the public sets are at hand. A large site takes the convolution route."""
    words = overrides.removesuffix(" large").split()
    if "CWTLOC_DATA" in os.environ:
        survey = public.tampere() if "large" in overrides else public.library_small()
        survey = survey.take(np.arange(0, len(survey), 9))
    else:
        survey = simulated.simulate("rooms")
        if "large" in overrides:
            survey = replace(survey, rssi=np.tile(survey.rssi, 5), access_points=tuple(map(str, range(155))))
    fitted, _, test = trained(survey, *words)
    export_model(fitted, tmp_path / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "folded")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx", options)
    if "vote" in fitted.model.estimators:  # its table is laid out once, not for every scan
        vote = fitted.model.estimators["vote"].module.vote
        shapes = [
            list(tensor.dims)
            for tensor in onnx.load_model_from_string((tmp_path / "folded").read_bytes()).graph.initializer
        ]
        assert [vote.num_access_points, len(vote.places)] in shapes
    (tmp_path / "folded").unlink()
    names = ("probabilities", "position", "confidence", "radius_m")
    test = test.take(np.arange(11))
    test = replace(test, heard=test.heard.keep(test.heard.scans() > 0))
    expected, rssi = fitted.model.outputs(test, names), test.readings(fitted.model.site.access_points)
    for rows in (slice(0, 1), slice(1, None)):
        for name, values in zip(names, session.run(names, {"rssi": rssi[rows]}), strict=True):
            np.testing.assert_allclose(
                values, expected[name][rows], rtol=2e-3, atol=1e-5 if name == "probabilities" else 1e-2
            )
    content = (tmp_path / "model.onnx").read_bytes()
    assert not any(text.encode() in content for text in (str(ROOT), str(tmp_path), "site-packages"))
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]


def test_find3s_sample_from_fit_to_predict(cwtloc, find3):
    output = cwtloc("fit", find3 / "learn.jsons", "-o", "home.onnx").out
    assert "consecutive scans of one place" in output
    assert "optimistic" in output
    answers = pd.read_csv(io.StringIO(cwtloc("predict", "home.onnx", find3 / "track.jsons").out))
    assert (answers["room"] == (find3 / "track-labels.txt").read_text().splitlines()).mean() >= 0.9


def test_degrees_odd_names_and_coordinates_for_only_some_scans(cwtloc, rooms):
    table = wide_table(rooms).assign(lon=11.5 + rooms.labels["x"] / 74_000, lat=48.1 + rooms.labels["y"] / 111_000)
    table["room"] = table["room"].replace({"R1": "007", "R2": "NA", "R3": "=Küche"})
    survey = table.drop(columns=["x", "y"])
    survey.loc[(survey.index % 3 == 0) | (survey["room"] == "R5"), ["lon", "lat"]] = np.nan
    survey.to_csv("survey.csv", index=False)
    output = cwtloc("fit", "survey.csv", "-o", "model.onnx", SHORT).out
    assert "held-out visits" in output
    assert "No scan gives coordinates in R5" in output
    text = cwtloc("predict", "model.onnx", "survey.csv").out
    answers = pd.read_csv(io.StringIO(text), dtype={"room": str}, keep_default_na=False, na_values=[""])
    assert (answers["room"] == table["room"].replace("=Küche", "'=Küche")).mean() > 0.9
    assert answers["x"].isna().equals(answers["room"] == "R5")
    assert np.hypot(74_000 * (answers["x"] - table["lon"]), 111_000 * (answers["y"] - table["lat"])).mean() < 2


@pytest.mark.parametrize("counts", [(6, 6), (1, 1), (1, 20, 20), (150, 3)])
def test_tiny_and_lopsided_surveys(counts):
    whole = simulated.simulate("points")
    whole = replace(whole, labels=whole.labels[["room", "visit"]])
    rows = [np.flatnonzero(whole.labels["room"] == room) for room in ("R1", "R3", "R5")[: len(counts)]]
    survey = whole.take(np.concatenate([own[:count] for own, count in zip(rows, counts, strict=True)]))
    model = make_fit(fit_config(["experiment=recommended", SHORT]), survey, "room").model
    for own in rows:
        later = whole.take(own[-75:])
        assert score(prediction_table(later, model.answers(later)))["room_accuracy"] > 0.7


def test_confidence_and_radius_hold_on_new_visits():
    fitted, _, test = trained(
        simulated.simulate("points"), "experiment=recommended", "task=point", SHORT, "training.batch_size=128"
    )
    table = prediction_table(test, fitted.model.answers(test))
    # Every scan here is at a surveyed point, so the confidence is judged given that.
    surveyed = 1 - fitted.model.outputs(test, ("elsewhere",))["elsewhere"]
    metrics = score(table.assign(confidence=table["confidence"] / surveyed))
    assert table["confidence"].mean() < metrics["point_accuracy"]
    assert metrics["point_accuracy"] > 0.7
    assert metrics["calibration_error"] < 0.1
    assert metrics["radius_coverage"] > 0.85
    assert metrics["mean_radius_m"] < 2  # the points are 1.5 m apart, so an error is 0 or at least that


def test_fit_says_what_it_used_and_takes_overrides_that_delete(cwtloc, rooms):
    wide_table(rooms).to_csv("survey.csv", index=False)
    wide_table(rooms)[:40].to_csv("tiny.csv", index=False)
    brief = ("-o", "home.onnx", "training.max_steps=5")
    assert "Used the site's own network (50%) and the matcher (50%)." in cwtloc("fit", "survey.csv", *brief).out
    assert "Used the site's own network alone." in cwtloc("fit", "survey.csv", "~matcher", *brief).out
    assert "Used the matcher alone.\nSkipped the site's own network" in cwtloc("fit", "tiny.csv", *brief).out


@pytest.mark.parametrize("quick", [False, True])
def test_the_matchers_preset_and_its_own_overrides_give_plain_fits_model(rooms, quick):
    plain = api.fit(rooms, quick=quick)
    for overrides in (["experiment=matcher"], ["seed=0"]):
        assert api.fit(rooms, quick=quick, overrides=overrides).content == plain.content


def test_refusals_leave_files_as_they_were(refused, rooms):
    wide_table(rooms).drop(columns=["x", "y"]).query("room == 'R1'").to_csv("one.csv", index=False)
    wide_table(rooms).drop(columns=["x", "y", "room"]).to_csv("unlabelled.csv", index=False)
    Path("model.onnx").write_text("the old model")
    assert "all come from one room" in refused("fit", "one.csv", "-o", "model.onnx", "experiment=recommended")
    assert "--column NAME=room" in refused("fit", "unlabelled.csv", "-o", "model.onnx")
    assert "no file" in refused("fit", "missing.csv", "-o", "model.onnx")
    assert "is not a model" in refused("fit", "unlabelled.csv", "-o", "one.csv")
    wide_table(rooms).to_csv("survey.csv", index=False)
    for override in ("logger=tensorboard", "wavelet=morlet", "data=uci", "+max_epochs=3"):
        assert "has no effect" in refused("fit", "survey.csv", "-o", "model.onnx", override)
    assert "write '~matcher'" in refused("fit", "survey.csv", "-o", "model.onnx", "~vote")  # it would keep the scans
    assert "write '~GROUP'" in refused("fit", "survey.csv", "-o", "model.onnx", "vote=null")
    assert "diverged" in refused("fit", "survey.csv", "-o", "model.onnx", "optimizer=sgd", "optimizer.lr=1e30", SHORT)
    assert Path("model.onnx").read_text() == "the old model"


def test_an_ap_far_stronger_than_ever_counts_as_only_a_little_stronger(rooms):
    fitted, _, test = trained(rooms, "experiment=recommended", "~matcher")
    weak = int(np.nanargmin(np.fmax.reduce(fitted.examples.survey.rssi)))
    answers = []
    for dbm in (np.nanmax(fitted.examples.survey.rssi[:, weak]) + 10, -20):
        test = replace(test, rssi=np.where(np.arange(test.heard.width) == weak, dbm, test.rssi))
        answers.append(fitted.model.answers(test))
    pd.testing.assert_frame_equal(*answers)


def test_withheld_points_are_half_of_validation_and_a_quarter_of_the_radius(tmp_path):
    settings = compose(["experiment=recommended", "~matcher", SHORT]).settings
    side = make_experiment(settings, simulated.simulate()).split()[0]
    model = fit_method(
        side, replace(make_method(settings, partial(train_network, settings, tmp_path, None)), refit=False)
    ).model
    table = prediction_table(side.validation, model.answers(side.validation))
    withheld = ~side.validation.labels["point"].isin(side.train.labels["point"])
    held = table["error_m"] <= table["radius_m"]
    assert withheld.mean() == 0.5
    assert 0.25 * held[withheld].mean() + 0.75 * held[~withheld].mean() == pytest.approx(0.9, abs=0.01)
    assert held.mean() < 0.87
