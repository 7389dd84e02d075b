"""What the commands that read files have in common."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cwtloc.survey.readers.files import read_survey
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.survey import Survey
from cwtloc.text import listed

if TYPE_CHECKING:
    from cwtloc.inference.locator import Located, Locator

ANOTHER_SITE_SHARE = 0.5


def tell(*lines: str) -> None:
    """Notes go to standard error, so that results can be piped."""
    for line in lines:
        print(line, file=sys.stderr)


def read_options(options: argparse.Namespace) -> ReadOptions:
    return ReadOptions.parse(options.column, options.exclude, options.bluetooth, options.encoding)


def read_for(locator: "Locator", paths: Sequence[Path], options: argparse.Namespace) -> Survey:
    """Read scans the way that the model's own survey was read."""
    reading = replace(
        read_options(options),
        bluetooth=options.bluetooth or locator.metadata.bluetooth,
        known_access_points=frozenset(locator.access_points),
    )
    survey = read_survey(paths, reading)
    tell(*survey.notes)
    return survey


def tell_changes(located: "Located", survey: Survey) -> None:
    """Say how the scans differ from the survey that the model learnt."""
    unknown = int((located.guesses["status"] == "unknown").sum())
    new = located.new_access_points
    if new:
        tell(f"Ignored {len(new):,} new access points that the model does not know: {listed(new, 3)}.")
    if unknown > ANOTHER_SITE_SHARE * len(survey) and survey.heard_access_points():
        tell(
            f"{unknown:,} of {len(survey):,} scans share too little with the model's survey: {survey.name} "
            "seems to come from another site, or to name its access points differently."
        )
        return
    if unknown:
        tell(f"{unknown:,} of {len(survey):,} scans are empty or share too little with the survey: they are unknown.")
    if located.gone:
        areas = sorted({area for relying in located.gone.values() for area in relying})
        tell(
            f"{len(located.gone):,} access points that the survey relied on have gone: {listed(located.gone, 20)}.",
            f"Survey these again: {listed(areas, 20)}.",
        )
