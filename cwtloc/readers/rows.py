"""Rows of readings, which every format is turned into, and the survey that they make."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.readings import Readings
from cwtloc.survey.scan import is_reading
from cwtloc.survey.survey import Survey
from cwtloc.text import counted


class NoScansError(UserError):
    """A file or sheet without signal strengths, such as a page of notes."""


@dataclass(frozen=True, eq=False)
class ReadingRows:
    """A file's values, a row for each, in any order and not yet cleaned.

    Attributes:
        labels: A row per scan.
        names: The APs as the file spells them. An empty name is no AP.
        scans, codes: (rows,) each row's place in `labels`, and in `names`.
        dbm: (rows,) the values, with unheard in any spelling that `is_reading` knows.
        ages_s: (rows,) NaN where unknown.
        ssids: (rows,) for the user to exclude by.
        degrees, metres_per_unit: As for a `Survey`.
    """

    labels: pd.DataFrame
    names: np.ndarray
    scans: np.ndarray
    codes: np.ndarray
    dbm: np.ndarray
    ages_s: np.ndarray | None = None
    ssids: np.ndarray | None = None
    degrees: bool = False
    metres_per_unit: float | None = None

    @classmethod
    def of_scans(cls, scans: Iterable[tuple[Iterable[tuple[str, float]], Mapping[str, Any]]], source: str) -> Self:
        """From each scan's names and values, and its labels."""
        numbers: dict[str, int] = {}
        labels, codes, dbm, ends = [], array("i"), array("f"), array("q")
        for readings, own_labels in scans:
            for name, value in readings:
                codes.append(numbers.setdefault(name, len(numbers)))
                dbm.append(value)
            ends.append(len(dbm))
            labels.append(own_labels)
            limits.check_size(source, len(labels), readings=len(dbm))
        owners = np.repeat(np.arange(len(labels)), np.diff(ends, prepend=0).astype(int))
        table = pd.DataFrame(labels, index=range(len(labels)))
        return cls(table, np.array(list(numbers), object), owners, np.asarray(codes), np.asarray(dbm))


@dataclass(frozen=True)
class SurveyFile:
    """One file or sheet as a survey, with the plan by which it was read.

    Attributes:
        excluded: The APs that the user left out.
    """

    survey: Survey
    plan: Plan
    excluded: list[str] = field(default_factory=list)
    sheet: str = ""

    @classmethod
    def of(cls, rows: ReadingRows, source: str, plan: Plan, options: ReadOptions, notes: list[str]) -> Self:
        """Clean the rows by the rules of `clean_readings`, and leave out the APs that the user excluded."""
        column_of_name, identifiers = pd.factorize(np.array(list(map(canonical_identifier, rows.names)), object))
        columns = column_of_name.astype(np.int32)[rows.codes]
        named, heard = (identifiers != "")[columns], is_reading(rows.dbm)
        banned = np.array(list(map(options.excludes, rows.names)), bool)[rows.codes]
        if rows.ssids is not None and options.exclude:
            ssid_of_row, ssids = pd.factorize(rows.ssids)
            banned |= np.array(list(map(options.excludes, ssids)), bool)[ssid_of_row]
        if nameless := int((heard & ~named).sum()):
            notes = [*notes, f"{source}: left out {counted(nameless, 'reading')} without an AP's name."]
        heard &= named & ~banned
        heard &= _occurs(rows.scans[heard & (rows.dbm < 0)], len(rows.labels))[rows.scans]  # all 0 is nothing

        # An AP that is listed and never heard stays, so that `inspect` can say so.
        excluded = _occurs(columns[named & banned], len(identifiers))
        listed = (identifiers != "") & (~excluded | _occurs(columns[~banned], len(identifiers)))
        shape = len(rows.labels), int(listed.sum())
        limits.check_size(source, *shape, int(heard.sum()))
        ages_s = None if rows.ages_s is None or np.isnan(rows.ages_s).all() else rows.ages_s[heard]
        renumbered = (np.cumsum(listed, dtype=np.int32) - 1)[columns[heard]]
        kept = slice(None) if heard.all() else heard  # which copies nothing
        readings = Readings.from_entries(rows.scans[kept], renumbered, rows.dbm[kept], shape, ages_s)
        if repeats := int(heard.sum()) - len(readings.dbm):
            notes = [
                *notes,
                f"{source}: left out {counted(repeats, 'repeat')} of an AP within a scan, keeping the strongest.",
            ]
        survey = Survey(
            readings,
            identifiers[listed],
            rows.labels,
            source,
            degrees=rows.degrees,
            notes=tuple(notes),
            metres_per_unit=rows.metres_per_unit,
        )
        return cls(survey, plan, sorted(identifiers[excluded]))

    def noting(self, *notes: str) -> Self:
        return replace(self, survey=replace(self.survey, notes=(*self.survey.notes, *notes))) if notes else self


def _occurs(numbers: np.ndarray, length: int) -> np.ndarray:
    found = np.zeros(length, bool)
    found[numbers] = True
    return found


def bluetooth_note(source: str, count: int, what: str) -> list[str]:
    return [f"{source}: left out {counted(count, f'Bluetooth {what}')}; --bluetooth uses them."] if count else []
