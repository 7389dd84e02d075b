"""What a scanning program printed, saved to a file once or many times."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import IO

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.plan import Plan
from cwtloc.readers.reading.grouping import scan_starts
from cwtloc.readers.rows import NoScansError, ReadingRows, SurveyFile
from cwtloc.readers.table import as_number
from cwtloc.scanning.outputs import INVENTED, MAC, are_invented
from cwtloc.scanning.scanner import Reading

_AIRODUMP_LAST_SEEN, _AIRODUMP_POWER, _AIRODUMP_SSID = 2, 8, 13  # its columns


def parse_airodump(text: str) -> list[list[Reading]]:
    """Each table of APs, without the table of their clients that follows it. A power of −1 means unheard."""
    scans = []
    for table in re.split(r"(?m)^BSSID\W+First time seen.*", text)[1:]:
        lines = re.findall(rf"(?m)^{MAC}.*", table.partition("Station MAC")[0])
        rows = [cells for line in lines if len(cells := re.split(r" *[,;\t] *", line)) > _AIRODUMP_SSID]
        rows = [cells for cells in rows if as_number(cells[_AIRODUMP_POWER]) < -1]
        seen = pd.to_datetime(
            [cells[_AIRODUMP_LAST_SEEN] for cells in rows], format="ISO8601", errors="coerce", utc=True
        )
        ages_s = (seen.max() - seen).total_seconds() if seen.notna().any() else [None] * len(rows)
        scans.append(
            [
                Reading(cells[0], as_number(cells[_AIRODUMP_POWER]), cells[_AIRODUMP_SSID], age_s)
                for cells, age_s in zip(rows, ages_s, strict=True)
            ]
        )
    return scans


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
    if program == "nmcli" and are_invented(scans[0]):
        raise UserError(f"{source} is from a NetworkManager that {INVENTED}: save the output of `iw` instead.")
    readings = [reading for scan in scans for reading in scan]
    rows = replace(
        ReadingRows.of_scans((([each[:2] for each in scan], {}) for scan in scans), source),
        ages_s=np.array([reading.age_s for reading in readings], np.float32),
        ssids=np.array([reading.ssid for reading in readings], object),
    )
    return [SurveyFile.of(rows, source, Plan(f"the output of {program}", scans="entry"), options, [])]
