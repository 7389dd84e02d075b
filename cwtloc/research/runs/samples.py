"""A few training scans' features, kept with the run so that a report can draw them."""

import numpy as np
import torch

from cwtloc.augment.copies import with_copies
from cwtloc.locating.fitting.model import Model
from cwtloc.models.networks import image_shape
from cwtloc.models.pipeline import Pipeline
from cwtloc.survey.places import place_name
from cwtloc.survey.survey import Survey
from cwtloc.wavelets import CWT

SAMPLES = 3
WAVEFORM_CYCLES = np.linspace(-4, 4, 321)


@torch.no_grad()
def sample_features(model: Model, augment: object, train: Survey, seed: int) -> dict[str, np.ndarray]:
    """`plain` and `augmented` (samples, height, width) images, their `places`, and the wavelet; or nothing."""
    pipeline = getattr(model.estimators.get("model"), "module", None)
    if not isinstance(pipeline, Pipeline):
        return {}
    rssi, sources = with_copies(augment, train, model.site.access_points, seed)
    copy_of = dict(zip(sources[len(train) :], range(len(train), len(sources)), strict=True))
    candidates = np.array(list(copy_of) or range(len(train)))
    candidates = candidates[np.argsort(train.spots()[candidates], kind="stable")]
    rows = candidates[np.unique(np.linspace(0, len(candidates) - 1, SAMPLES).astype(int))].tolist()

    def images(picked: list[int]) -> np.ndarray:
        features = pipeline.extractor(rssi[picked])
        return features.reshape(len(picked), *image_shape(pipeline.extractor.shape)).mean(dim=1).numpy()

    names = [place_name(place) for place in train.labels.iloc[rows].to_dict("records")]
    samples = {"plain": images(rows), "places": np.array(names)}
    if copy_of:
        samples["augmented"] = images([copy_of[row] for row in rows])
    for module in pipeline.extractor.modules():
        if isinstance(module, CWT):
            samples |= {"cycles": WAVEFORM_CYCLES, "waveform": module.wavelet.waveform(WAVEFORM_CYCLES)}
    return samples
