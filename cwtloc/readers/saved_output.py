"""What a scanning program printed, saved to a file once or many times."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import IO

import numpy as np

from cwtloc.readers.grouping import scan_starts
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError, ReadingRows, SurveyFile
from cwtloc.scanning.scanner import Reading


def read_output(
    program: str, parse: Callable[[str], list[list[Reading]]], file: IO[str], source: str, options: ReadOptions
) -> list[SurveyFile]:
    scans = []
    # Without colours, and without the zeros of what PowerShell appended as UTF-16.
    text = "\n".join(re.sub(r"\x1b\[[\d;]*m|\0", "", file.read()).splitlines())
    for run in filter(None, parse(text)):
        starts = np.flatnonzero(scan_starts([reading.bssid for reading in run]))
        scans += [run[start:end] for start, end in pairwise([*starts, None])]
    if not scans:
        fields = ": save it again with `nmcli -f BSSID,SIGNAL,SSID dev wifi list`" * (program == "nmcli")
        raise NoScansError(f"{source} looks like the output of {program}, but shows no signal strengths{fields}.")
    readings = [reading for scan in scans for reading in scan]
    rows = replace(
        ReadingRows.of_scans((([each[:2] for each in scan], {}) for scan in scans), source),
        ages_s=np.array([reading.age_s for reading in readings], np.float32),
        ssids=np.array([reading.ssid for reading in readings], object),
    )
    return [SurveyFile.of(rows, source, f"the output of {program}", options, [])]
