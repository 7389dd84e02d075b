"""The units of signal strengths."""

import numpy as np

from cwtloc.survey.scan import TO_DBM

DBM = "dBm"
TYPICALLY_BELOW_DBM = -15  # only a phone that lies on its router hears more
LARGEST_POSITIVE = 199  # macOS's percent passes 100; 200 and 255 spell unheard


def in_dbm(values: np.ndarray, unit: str) -> np.ndarray:
    """From `DBM` or a unit of `TO_DBM`. NaN is unheard, and infinity no number; both stay."""
    if unit == DBM:
        return values
    unheard = np.where(np.isinf(values), np.inf, np.nan)
    return np.where((values > 0) & (values <= LARGEST_POSITIVE), TO_DBM[unit](values), unheard)
