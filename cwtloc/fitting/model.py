"""A model: fitted estimators, their fusion, and the decoder with its calibration."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cwtloc.estimators.protocol import Fitted, Site
from cwtloc.fitting.fusion import Fusion
from cwtloc.graphs import Arrays, Graph, Value, Values, joined
from cwtloc.inference.decoder import Calibration, Decoder
from cwtloc.survey.survey import Survey

SCANS_PER_BATCH = 256
ANSWER_OUTPUTS = ("place", "position", "confidence", "radius_m")


@dataclass(frozen=True, eq=False)
class Model:
    site: Site
    estimators: Mapping[str, Fitted]
    fusion: Fusion
    decoder: Decoder
    calibration: Calibration

    def run(self, rssi: np.ndarray) -> Arrays:
        """From (scans, access_points) dBm, NaN where unheard, to the model file's outputs."""
        scores = {name: fitted.score(rssi) for name, fitted in self.estimators.items()}
        return self.decoder(self.fusion(scores), self.calibration)

    def add_to(self, graph: Graph, rssi: Value) -> Values:
        """The same, as a graph."""
        scores = {name: fitted.add_to(graph, rssi) for name, fitted in self.estimators.items()}
        return self.decoder.add_to(graph, self.fusion.add_to(graph, scores), self.calibration)

    def outputs(self, survey: Survey, names: tuple[str, ...] = ANSWER_OUTPUTS) -> Arrays:
        batches = map(self.run, dense_batches(survey, self.site))
        return joined([{name: outputs[name] for name in names} for outputs in batches])

    def answers(self, survey: Survey) -> pd.DataFrame:
        return self.site.places.answers(self.outputs(survey))


def dense_batches(survey: Survey, site: Site) -> Iterator[np.ndarray]:
    heard = survey.heard_of(site.access_points)
    for start in range(0, len(heard), SCANS_PER_BATCH):
        yield heard.take(slice(start, start + SCANS_PER_BATCH)).dense()
