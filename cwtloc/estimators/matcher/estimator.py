"""The matcher behind the estimators' protocol."""

from pathlib import Path

import numpy as np
import onnx

from cwtloc.checks import Share, Some, checked
from cwtloc.estimators.matcher.radio_map import make_radio_map
from cwtloc.estimators.matcher.retrieval import EVIDENCE, retrieve
from cwtloc.estimators.matcher.weights import Weights, choose_weights, weight_files
from cwtloc.estimators.protocol import Effort, Estimator, Examples, Fitted, Site
from cwtloc.graphs import Graph, Value, Values, evaluate
from cwtloc.runtime import Arrays, in_threads, joined

SCANS_PER_PASS = 8  # working memory grows with scans × cells
LEAST_CHANCE = 1e-4  # for a place that missed the shortlist
PARTIAL_HANDOVER = 0.7  # of the others' weight, for a scan cut short: a network takes silence for distance
CAUTION = 0.5  # added to the log odds of being elsewhere, since a confident wrong room is the worse mistake


@checked
class Matcher(Estimator):
    """Scores places with a pretrained network, from tables of how each place sounds.

    Args:
        shares: As `Estimator` has them.
        weights: A file from `cwtloc pretrain`, or a folder of them. By default, those that ship.
    """

    exports = True

    def __init__(self, weights: str | Path | None = None, shares: Some[Share | None] = (None,)) -> None:
        self.weights, self.shares = None if weights is None else str(weights), shares

    def check(self, site: Site) -> None:
        for file in weight_files(self.weights):
            Weights.parse(file.read_bytes(), file)

    def fit(self, examples: Examples, like: Fitted | None = None) -> "FittedMatcher":
        site, recorded = examples.site, ~examples.survey.labels["is_copy"].to_numpy()
        survey = examples.survey if recorded.all() else examples.survey.take(recorded)
        tables = make_radio_map(
            survey.heard_of(site.access_points),
            site.places.frame.to_metres(survey.coordinates()),
            survey.visits(),
            examples.place_of_scan[recorded],
            site.places,
            site.task if site.places.located.any() else "room",  # points without coordinates may be any size
            np.random.default_rng(examples.seed),
        )
        return FittedMatcher(
            tables | {"place_count": np.array([len(site.places)])}, choose_weights(self.weights, survey.name)
        )

    def restore(self, site: Site, state: Arrays) -> "FittedMatcher":
        tables = {name: table for name, table in state.items() if name != "weights"}
        return FittedMatcher(tables, Weights.parse(state["weights"].tobytes(), "The checkpoint"))


class FittedMatcher(Fitted):
    def __init__(self, tables: Arrays, weights: Weights) -> None:
        self.tables, self.weights, self.effort = tables, weights, Effort(parameters=weights.parameters)

    def score(self, rssi: np.ndarray) -> Arrays:
        def match(start: int) -> Arrays:
            part = rssi[start : start + SCANS_PER_PASS]
            return evaluate(_match, {**self.tables, "rssi": part}, weights=self.weights.content)

        first, *others = range(0, len(rssi), SCANS_PER_PASS)
        return joined([match(first), *in_threads(match, others)])  # the first also builds the graph

    def add_to(self, graph: Graph, rssi: Value) -> Values:
        return _match({**graph.constants(self.tables), "rssi": rssi}, self.weights.content)

    def state(self) -> Arrays:
        return {**self.tables, "weights": np.frombuffer(self.weights.content, np.uint8)}

    def saw(self, survey_name: str) -> bool:
        return self.weights.saw(survey_name)


def _match(values: Values, weights: bytes) -> Values:
    evidence = retrieve(values)
    match = values["rssi"].graph.call(onnx.load_from_string(weights), {name: evidence[name] for name in EVIDENCE})
    places = values["cell_places"][evidence["candidates"]]
    elsewhere = (match["elsewhere"] + CAUTION).op("Sigmoid")
    return {
        "probabilities": match["logits"].softmax().sum_by(places, values["place_count"]),
        "least": 0.0 * elsewhere + LEAST_CHANCE,
        "handover": PARTIAL_HANDOVER * evidence["partial"],
        "elsewhere": elsewhere,
        "radius_m": match["log_radius"].op("Exp"),
        "shift_m": match["shift"],
        "distance": evidence["distance"],
    }
