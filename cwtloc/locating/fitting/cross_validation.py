"""Testing the matcher on folds of a survey, which calibrates it and tells how accurate it is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cwtloc.locating.evaluation.predictions import finest_name, hits, prediction_table
from cwtloc.locating.fitting import calibration
from cwtloc.locating.fitting.examples import make_decoder, make_examples
from cwtloc.locating.fitting.folds import BY_POSITION, BY_TIME, BY_VISIT, make_folds
from cwtloc.locating.fitting.held_out import REVISITED_SHARE, HeldOut
from cwtloc.locating.fitting.method import Method
from cwtloc.locating.fitting.model import dense_batches, scores_of
from cwtloc.locating.inference.decoder import Calibration
from cwtloc.runtime import joined
from cwtloc.survey.survey import IMPUTED, Survey

LIKELIEST = 32  # labels kept for each scan: the matcher shortlists no more
SHARPNESS_BOUNDS = (0.5, 1.0)  # never surer: the folds hold no moved router and no unsurveyed room
NOTABLE_SHARE = 0.2  # an estimate is optimistic if more scans are tested within their own stay, or fewer by visits
WAYS = ("whole visits", "held-out positions", "consecutive scans of one place")
_KEPT_LABELS = ["way", "group", "weight", "gap_m", "velocity"]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`sharpness` and `radius_scale` are as in `Calibration`. `held_out` is None if no scan could be tested."""

    held_out: HeldOut | None = None
    sharpness: float = 1.0
    radius_scale: float = calibration.USUAL_SCALE


def cross_validate(survey: Survey, task: str, method: Method, max_age_s: float | None) -> CrossValidation:
    assert method.cross_validation is not None
    folds = make_folds(survey, task, method.cross_validation, np.random.default_rng(method.seed))
    tested = [_test(train, test.fresh(max_age_s), task, method, max_age_s) for train, test in folds]
    if not tested:
        return CrossValidation()
    table = pd.concat([own.assign(fold=fold) for fold, (own, _) in enumerate(tested)], ignore_index=True)
    probabilities, weights = np.concatenate([own for _, own in tested]), table["weight"]
    if "error_m" in table:
        apart = (table["way"] == BY_POSITION) & table["error_m"].notna()
        table.loc[apart, "error_m"] = calibration.without_gaps(table["error_m"][apart], table["gap_m"][apart])
    revisits = weights[table["gap_m"] == 0].sum() > REVISITED_SHARE * weights[table["gap_m"].notna()].sum()
    on_surveyed_points = task == "position" and bool(revisits)

    def scale(rows: pd.DataFrame) -> float:
        # Withheld points would fill the tail of the errors, so they count only once beside other visits. Beside the
        # same stay, whose errors are next to none, they are all that tells of the radius.
        times = rows["weight"].where(rows["way"] == BY_TIME, rows["weight"].clip(upper=1))
        own = rows.loc[rows.index.repeat(times)].reindex(columns=["error_m", "radius_m", "group"])
        found = calibration.radius_scale(own["error_m"], own["radius_m"], own["group"].nunique())
        return max(found, calibration.USUAL_SCALE) if on_surveyed_points else found

    # So that no scan is scored with a radius that it helped to choose.
    scales = {fold: scale(table[table["fold"] != fold]) for fold in range(len(tested))}
    ways = weights.groupby(table["way"]).sum()
    shares = ways / ways.sum()
    is_optimistic = shares.get(BY_TIME, 0) > NOTABLE_SHARE or shares.get(BY_VISIT, 0) < NOTABLE_SHARE
    held_out = HeldOut(
        table.assign(radius_m=table["radius_m"] * table["fold"].map(scales)),
        _in_words(len(tested), ways.index[ways > 0].tolist(), "error_m" in table, survey.has(IMPUTED)),
        optimistic=survey.has(IMPUTED) or bool(is_optimistic),
        on_surveyed_points=on_surveyed_points,
        rough=method.cross_validation == "one",
    )
    return CrossValidation(held_out, _sharpness(table, probabilities), scale(table))


def _test(
    train: Survey, test: Survey, task: str, method: Method, age_s: float | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Predictions with no calibration, and (scans, LIKELIEST) the chosen label's probability and then the others'."""
    examples, (estimator,) = make_examples(train, task, method, max_age_s=age_s), method.estimators.values()
    fitted, decoder, places = estimator.fit(examples), make_decoder(examples.site, method), examples.site.places
    plain = Calibration(smoothing_m=places.spacing_m, radius_scale=1, radius_offset_m=0)
    outputs = joined([decoder(scores_of(fitted, rssi), plain) for rssi in dense_batches(test, examples.site)])
    table = prediction_table(test, places.answers(outputs), places)
    others, chosen = outputs["label_probabilities"], (np.arange(len(test)), places.labels[outputs["place"]])
    own, others[chosen] = others[chosen], 0
    others = np.sort(np.pad(others, [(0, 0), (0, LIKELIEST)]))[:, 1 - LIKELIEST :]
    table = table.assign(distance=outputs["distance"]).join(test.labels.reindex(columns=_KEPT_LABELS))
    return table, np.column_stack([own, others])


def _sharpness(table: pd.DataFrame, probabilities: np.ndarray) -> float:
    if (name := finest_name(table)) is None or not probabilities[:, 1:].any():
        return 1.0
    right = hits(table, name)[table["weight"] > 0].dropna()
    best = calibration.best_sharpness(probabilities[right.index], np.zeros(len(right), int), right.to_numpy())
    return calibration.tempered(best, len(right), SHARPNESS_BOUNDS)


def _in_words(folds: int, ways: list[int], has_errors: bool, is_imputed: bool) -> str:
    first, *others = (WAYS[way] for way in ways)
    how = f"{folds} folds of {first}" if folds > 1 else f"one fold of {first}"
    how += f"; where there were too few, of {' or '.join(others)}" * bool(others)
    how += ", with errors lowered for the gaps that held-out positions leave" * (BY_POSITION in ways and has_errors)
    return how + ", with readings imputed from newer scans" * is_imputed
