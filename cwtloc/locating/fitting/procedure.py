"""All that `cwtloc fit` does with a survey that has been read: tidy it, bring it up to date, and fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from cwtloc.errors import UserError
from cwtloc.estimators.matcher import Matcher
from cwtloc.locating.fitting.examples import task_scans
from cwtloc.locating.fitting.fit import Fit, fit
from cwtloc.locating.fitting.method import Decoding, Method
from cwtloc.locating.upkeep.resurvey import settled
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import choose_task, labelled_for
from cwtloc.survey.units import unit_doubt
from cwtloc.text import Listener, counted, listed


def matcher_method(quick: bool) -> Method:
    """What `cwtloc fit` uses. A test holds `experiment=matcher` to the same settings."""
    return Method(
        {"matcher": Matcher()},
        Decoding(squares=True),
        drop_unsettled=True,
        max_age_s=4,
        cross_validation="one" if quick else "all",
    )


@dataclass(frozen=True)
class Procedure:
    """`plain` is the default one. The research wing makes another from overrides.

    Attributes:
        fit: Takes a survey and its task.
        settles: Whether APs that changed between visits are mended or left out.
    """

    choose_task: Callable[[Survey], str]
    fit: Callable[[Survey, str], Fit]
    settles: bool = True
    seed: int = 0

    @classmethod
    def plain(cls, quick: bool) -> Self:
        return cls(
            _finest_task,
            lambda survey, task: fit(task_scans(survey, task), task, matcher_method(quick)),
        )

    def run(self, survey: Survey, recent: Sequence[Survey] = (), show: Listener = len, note: Listener = len) -> Fit:
        """`show` takes each change to the survey, and `note` each lesser remark."""
        if doubt := unit_doubt(survey):
            raise UserError(doubt)
        note(f"Read {counted(len(survey), 'scan')} of {counted(len(survey.heard_access_points()), 'access point')}.")
        told, survey = len(survey.notes), _without_empty_scans(survey, note)
        survey = labelled_for(survey, task := self.choose_task(survey))
        if task == "position" and survey.has("point"):
            note("The model gives coordinates, and not the points' names. For those, add task=point.")
        survey, lines = settled(survey, self.seed) if self.settles else (survey, [])
        if recent:
            from cwtloc.locating.upkeep.recent import keep_up  # its solver is slow to import

            survey, changes = keep_up(survey, task, recent, self.seed)
            lines += [line for each in changes for line in each.lines()]
        for line in lines:
            show(line)
        fitted = self.fit(survey, task)
        for line in survey.notes[told:]:
            note(line)
        unused = sorted(set(fitted.examples.survey.heard_access_points()) - set(fitted.model.site.access_points))
        if unused:
            note(
                f"Left out {counted(len(unused), 'access point')} that came or went between two visits to a place, "
                f"since other places were not visited again: {listed(unused, len(unused))}."
            )
        return fitted


def _finest_task(survey: Survey) -> str:
    """One room can be told from elsewhere, but one position says nothing of any other."""
    is_one_spot = survey.has("room") and not survey.spots().any()
    return choose_task(survey, prefer=["room"] if is_one_spot else ["position", "point", "room"])


def _without_empty_scans(survey: Survey, note: Listener) -> Survey:
    empty = survey.heard.counts() == 0
    if not empty.any() or empty.all():
        return survey
    note(f"Left out {counted(empty.sum(), 'scan')} that heard nothing.")
    if survey.has("room") and (lost := set(survey.labels["room"].dropna()) - set(survey.labels["room"][~empty])):
        note(f"No scan is left in {listed(sorted(lost))}, so the model will never answer that.")
    return survey.take(~empty)
