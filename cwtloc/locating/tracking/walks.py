"""Following every walk of a survey."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from cwtloc.locating.inference.locator import Located, Locator
from cwtloc.locating.inference.motion import Motion
from cwtloc.locating.tracking.answers import TrackDecoder
from cwtloc.locating.tracking.area import Area
from cwtloc.locating.tracking.track import USUAL_INTERVAL_S, Observation, Track
from cwtloc.runtime import Arrays
from cwtloc.survey.places import ANSWER_OUTPUTS
from cwtloc.survey.survey import Survey

ALONE, LIVE, WHOLE_WALK = WAYS = ("scan", "live", "whole_walk")
_KEPT = (*ANSWER_OUTPUTS, "ok")


def locate_walks(locator: Locator, survey: Survey, ways: Sequence[str] = WAYS) -> dict[str, Located]:
    metadata = locator.metadata
    found = follow_walks(
        survey,
        locator.batches,
        Area(locator.places, metadata.walkable),
        metadata.task,
        metadata.motion,
        metadata.max_age_s,
        ways,
    )
    return {way: locator.located(survey, outputs) for way, outputs in found.items()}


def follow_walks(
    survey: Survey,
    batches: Callable[[Survey], Iterator[Arrays]],
    area: Area,
    task: str,
    motion: Motion,
    max_age_s: float | None,
    ways: Sequence[str] = WAYS,
) -> dict[str, Arrays]:
    """For each way, what `Places.answers` takes, in the survey's order. Each visit is followed through time.

    Args:
        batches: Gives a model's outputs for some scans, a few at a time.
    """
    order, visits = survey.time_order(), survey.visits()
    order = order[np.argsort(visits[order], kind="stable")]
    ordered, decoder = survey.take(order), TrackDecoder(area)
    rows = (
        {name: values[row] for name, values in batch.items()}
        for batch in batches(ordered)
        for row in range(len(batch["place"]))
    )
    found: dict[str, dict[str, list]] = {way: {name: [] for name in _KEPT} for way in ways}

    def keep(way: str, row: Arrays) -> None:
        for name, values in found[way].items():
            values.append(row.get(name, True))

    anywhere = area.places.has_position & (task == "position")
    scans = zip(visits[order], _observations(ordered, rows, anywhere, motion, max_age_s), strict=True)
    for _, walk in itertools.groupby(scans, lambda scan: scan[0]):
        track, beliefs = Track(motion, area), []
        for _, (row, observation) in walk:
            belief = track.update(observation)
            beliefs += [belief] * (WHOLE_WALK in ways)
            for way in found.keys() - {WHOLE_WALK}:
                keep(way, row if way == ALONE else decoder(belief))
        for belief in track.whole_walk(beliefs) if beliefs else ():
            keep(WHOLE_WALK, decoder(belief))
    return {
        way: {name: np.array(values)[order.argsort()] for name, values in own.items()} for way, own in found.items()
    }


def _observations(
    survey: Survey, rows: Iterator[Arrays], anywhere: np.ndarray, motion: Motion, max_age_s: float | None
) -> Iterator[tuple[Arrays, Observation]]:
    """`anywhere` is (places,) true where a position can lie between places."""
    heard, ages_s = survey.heard, survey.fresh(max_age_s).heard.mean_ages_s()
    moves_m, time_s = np.diff(motion.walked_m(survey), prepend=np.nan), 0.0
    times_s = survey.labels.reindex(columns=["time"])["time"].to_numpy()
    for number, row in enumerate(rows):
        own = slice(*heard.starts[number : number + 2])
        time_s = time_s + USUAL_INTERVAL_S if np.isnan(times_s[number]) else times_s[number]
        yield (
            row,
            Observation(
                time_s,
                dict(zip(heard.columns[own].tolist(), heard.dbm[own].tolist(), strict=True)),
                bool(row.get("ok", True)),
                row["label_probabilities"],
                complex(*row["position"]) if anywhere[row["place"]] else None,
                float(row["radius_m"]),
                row["probabilities"],
                ages_s[number],
                None if np.isnan(moves_m[number]) else complex(moves_m[number]),
            ),
        )
