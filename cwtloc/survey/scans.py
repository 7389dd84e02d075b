"""A survey built from scans that come one at a time."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.survey.readers import limits
from cwtloc.survey.readings import Readings
from cwtloc.survey.survey import Survey


def survey_from_scans(scans: Iterable[tuple[Mapping[str, float], Mapping[str, Any]]], name: str) -> Survey:
    """A survey from each scan's labels and its readings, as `clean_readings` gives them."""
    columns: dict[str, int] = {}
    labels: list[Mapping[str, Any]] = []
    heard, dbm, counts = array("i"), array("f"), array("i")
    for readings, scan_labels in scans:
        heard.extend(columns.setdefault(identifier, len(columns)) for identifier in readings)
        dbm.extend(readings.values())
        counts.append(len(readings))
        labels.append(scan_labels)
        limits.check_size(name, len(labels), len(columns), len(dbm))
    rows = np.repeat(np.arange(len(labels)), counts)
    entries = Readings.from_entries(rows, np.asarray(heard), np.asarray(dbm), (len(labels), len(columns)))
    return Survey(entries, columns, pd.DataFrame(labels, index=range(len(labels))), name)
