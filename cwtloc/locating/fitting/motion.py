"""Learning how people move from a survey's walks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.locating.inference.motion import Motion, steps_of
from cwtloc.survey.frame import Frame
from cwtloc.survey.survey import Survey

LEG_S = 10  # of a walk, over which speed and stride are measured
LONGEST_GAP_S = 15
FEWEST_LEGS = 10
PACES_M_PER_S = (0.1, 1.4)
KEPT_SHARES = (0.2, 0.9)  # of a velocity after a leg, which makes a course last from 6 s to 95 s
EXPLAINED_SHARE = 0.5  # of the legs, by steps, for these to be trusted
LAG_PRIOR = 20  # m²/s² of velocities that say "no lag"
MOST_LAG_S, WILD_ERROR_M = 6, 10


def with_velocities(survey: Survey) -> Survey:
    """With the label `velocity`, as x + i·y in m/s, for the scans of walks."""
    found = np.full(len(survey), np.nan, complex)
    for rows, times_s, metres in _walks(survey):
        found[rows] = np.gradient(metres, times_s)
    return replace(survey, labels=survey.labels.assign(velocity=found))


def learn_motion(survey: Survey, max_age_s: float | None, predictions: pd.DataFrame | None) -> Motion:
    """From all the training scans, and from the predictions for held-out ones that have their velocities."""
    steps, legs = steps_of(survey), [np.empty((0, 3), complex)]
    turns = [np.empty((0, 2), complex)]  # the velocities of two legs in a row
    for rows, times_s, metres in _walks(survey):
        ends = times_s.searchsorted(times_s + LEG_S)
        starts = np.flatnonzero(ends < len(rows))
        legs.append(np.column_stack([each[ends[starts]] - each[starts] for each in (metres, steps[rows], times_s)]))
        velocities, followed = legs[-1][:, 0] / legs[-1][:, 2], starts[ends[starts] < len(starts)]
        turns.append(np.column_stack([velocities[followed], velocities[ends[followed]]]))
    moved_m, stepped, took_s = np.concatenate(legs).T
    if len(moved_m) < FEWEST_LEGS:
        return Motion()
    ages_s = pd.Series(survey.fresh(max_age_s).heard.mean_ages_s()).dropna()
    return Motion(
        pace_m_per_s=np.clip(np.sqrt(np.mean(np.abs(moved_m / took_s) ** 2)), *PACES_M_PER_S),
        course_s=_course_s(*np.concatenate(turns).T),
        lag_s=_lag_s(survey.frame(), predictions),
        usual_age_s=ages_s.median() if len(ages_s) else 0,
        **_stride(moved_m[~np.isnan(stepped)], stepped[~np.isnan(stepped)]),
    )


def _course_s(first: np.ndarray, second: np.ndarray) -> float:
    """The time in which a velocity fades to 1/e, from those of each two legs in a row."""
    if len(first) < FEWEST_LEGS or not first.any():
        return Motion().course_s
    return -LEG_S / np.log(np.clip(np.vdot(first, second).real / np.vdot(first, first).real, *KEPT_SHARES))


def _lag_s(frame: Frame, predictions: pd.DataFrame | None) -> float:
    """How many seconds of their velocity the answers' errors hold."""
    if predictions is None or not {"error_m", "velocity"} <= set(predictions):
        return 0
    answers_m, truths_m = (
        frame.to_metres(predictions[names].to_numpy(float)) @ [1, 1j] for names in (["x", "y"], ["true_x", "true_y"])
    )
    errors_m, velocities = answers_m - truths_m, predictions["velocity"].to_numpy(complex)
    used = (np.abs(errors_m) < WILD_ERROR_M) & ~np.isnan(velocities)
    behind = -np.vdot(velocities[used], errors_m[used]).real / (np.sum(np.abs(velocities[used]) ** 2) + LAG_PRIOR)
    return float(np.clip(behind, 0, MOST_LAG_S))


def _stride(moved_m: np.ndarray, stepped: np.ndarray) -> dict[str, Any]:
    """The least-squares factor from steps to legs, mirrored if that fits clearly better."""
    if len(stepped) < FEWEST_LEGS or not stepped.any():
        return {}
    plain, mirror = np.vdot(stepped, moved_m), np.vdot(stepped.conj(), moved_m)
    mirrored = bool(abs(mirror) > 1.1 * abs(plain))
    factor = (mirror if mirrored else plain) / np.vdot(stepped, stepped).real
    explained = abs(factor) ** 2 * np.vdot(stepped, stepped).real / np.vdot(moved_m, moved_m).real
    return {"stride": (factor.real, factor.imag), "mirrored": mirrored} if explained >= EXPLAINED_SHARE else {}


def _walks(survey: Survey) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The rows, times and positions of each run of scans on one floor that has no long gap and seldom stands."""
    if not survey.has("x", "time"):
        return []
    times_s, metres = survey.labels["time"].to_numpy(), survey.frame().to_metres(survey.coordinates()) @ [1, 1j]
    groups = np.column_stack([survey.visits(), survey.groups("building", "floor")])
    order = np.lexsort([times_s, groups[:, 0]])
    order = order[~np.isnan(metres[order] + times_s[order])]
    order = order[np.diff(times_s[order], prepend=-np.inf) != 0]
    breaks = np.diff(groups[order], axis=0).any(axis=1) | (np.diff(times_s[order]) > LONGEST_GAP_S)
    runs = (rows for rows in np.split(order, np.flatnonzero(breaks) + 1) if len(rows) > 2)
    return [(rows, times_s[rows], metres[rows]) for rows in runs if np.mean(np.diff(metres[rows]) != 0) > 0.5]
