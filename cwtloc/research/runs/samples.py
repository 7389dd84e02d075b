"""A few training scans' features, kept with the run so that a report can draw them."""

import numpy as np
import torch

from cwtloc.locating.fitting.holdout import with_copies
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import Model
from cwtloc.models.networks import image_shape
from cwtloc.models.pipeline import Pipeline
from cwtloc.survey.places import place_name
from cwtloc.survey.survey import Survey
from cwtloc.wavelets import CWT

SAMPLES = 3
WAVEFORM_CYCLES = np.linspace(-4, 4, 321)


@torch.no_grad()
def sample_features(model: Model, method: Method, train: Survey) -> dict[str, np.ndarray]:
    """`plain` and `augmented` (samples, height, width) images, their `places`, and the wavelet; or nothing."""
    pipeline = getattr(model.estimators.get("model"), "module", None)
    if not isinstance(pipeline, Pipeline):
        return {}
    survey = with_copies(train, method)
    is_copy, scans = survey.labels["is_copy"].to_numpy(), survey.labels["scan"].to_numpy()
    paired = np.isin(scans, scans[is_copy]) if is_copy.any() else True
    candidates = np.flatnonzero(~is_copy & paired)
    candidates = candidates[np.argsort(survey.spots()[candidates], kind="stable")]
    rows = candidates[np.unique(np.linspace(0, len(candidates) - 1, SAMPLES).astype(int))]

    def images(picked: np.ndarray) -> np.ndarray:
        features = pipeline.featurise(torch.tensor(survey.take(picked).readings(model.site.access_points)))
        return features.reshape(len(picked), *image_shape(pipeline.feature_shape)).mean(dim=1).numpy()

    names = [place_name(place) for place in survey.labels.iloc[rows].to_dict("records")]
    samples = {"plain": images(rows), "places": np.array(names)}
    if is_copy.any():
        samples["augmented"] = images(np.array([np.flatnonzero(is_copy & (scans == scans[row]))[0] for row in rows]))
    for module in pipeline.features.modules():
        if isinstance(module, CWT):
            samples |= {"cycles": WAVEFORM_CYCLES, "waveform": module.wavelet.waveform(WAVEFORM_CYCLES)}
    return samples
