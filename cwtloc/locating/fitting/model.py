"""A model: fitted estimators, their fusion, and the decoder with its calibration."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cwtloc.estimators.protocol import Fitted, Site
from cwtloc.graphs import Graph, Value, Values
from cwtloc.locating.fitting.fusion import Fusion
from cwtloc.locating.inference.decoder import Calibration, Decoder
from cwtloc.locating.inference.familiarity import Familiarity
from cwtloc.locating.inference.motion import Motion
from cwtloc.locating.tracking.area import Area
from cwtloc.locating.tracking.walks import ALONE, follow_walks
from cwtloc.runtime import Arrays, joined
from cwtloc.survey.places import ANSWER_OUTPUTS
from cwtloc.survey.survey import Survey

SCANS_PER_BATCH = 256


@dataclass(frozen=True, eq=False)
class Model:
    """`familiarity` is None until fitting ends, and in checkpoints of format 1."""

    site: Site
    estimators: Mapping[str, Fitted]
    fusion: Fusion
    decoder: Decoder
    calibration: Calibration
    max_age_s: float | None = None
    familiarity: Familiarity | None = None
    motion: Motion = field(default_factory=Motion)

    def run(self, rssi: np.ndarray) -> Arrays:
        """From (scans, access_points) dBm, NaN where unheard, to the model file's outputs."""
        scores = {name: scores_of(fitted, rssi) for name, fitted in self.estimators.items()}
        return self.decoder(self.fusion(scores), self.calibration)

    def add_to(self, graph: Graph, rssi: Value) -> Values:
        """The same, as a graph."""
        scores = {name: fitted.add_to(graph, rssi) for name, fitted in self.estimators.items()}
        return self.decoder.add_to(graph, self.fusion.add_to(graph, scores), self.calibration)

    def batches(self, survey: Survey) -> Iterator[Arrays]:
        """What a `Locator` of this model would give."""
        survey, start = survey.fresh(self.max_age_s), 0
        counts = survey.heard.counts()
        for rssi in dense_batches(survey, self.site):
            outputs = self.run(rssi)
            if self.familiarity is not None:
                outputs = self.familiarity.judge(outputs, rssi, counts[start : start + len(rssi)])
            yield outputs
            start += len(rssi)

    def outputs(self, survey: Survey, names: tuple[str, ...] = ANSWER_OUTPUTS) -> Arrays:
        return joined([{name: each[name] for name in (*names, "ok") if name in each} for each in self.batches(survey)])

    def answers(self, survey: Survey, way: str = ALONE) -> pd.DataFrame:
        """`way` is one of tracking's `WAYS`."""
        site = self.site
        if way == ALONE:
            return site.places.answers(self.outputs(survey))
        area = Area(site.places, survey.walkable)
        found = follow_walks(survey, self.batches, area, site.task, self.motion, self.max_age_s, [way])
        return site.places.answers(found[way])


def scores_of(fitted: Fitted, rssi: np.ndarray) -> Arrays:
    """In the single precision that the formulas take, whatever a user's estimator gives."""
    return {name: np.asarray(values, np.float32) for name, values in fitted.score(rssi).items()}


def dense_batches(survey: Survey, site: Site) -> Iterator[np.ndarray]:
    heard = survey.heard_of(site.access_points)
    for start in range(0, len(heard), SCANS_PER_BATCH):
        yield heard.take(slice(start, start + SCANS_PER_BATCH)).dense()
