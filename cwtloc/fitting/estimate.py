"""What held-out training scans say about a model."""

import numpy as np

from cwtloc.evaluation.predictions import hits
from cwtloc.evaluation.scores import most_confused, per_class, score
from cwtloc.fitting.fit import Fit
from cwtloc.inference.metadata import Confusion, Estimate


def estimate(fit: Fit) -> Estimate | None:
    if (table := fit.validation) is None:
        return None
    recall = {}
    if not np.isnan(hits(table, "room")).all():
        rooms = per_class(table, "room").query("scans > 0")
        recall = dict(zip(rooms["room"], rooms["recall"], strict=True))
    return Estimate(
        how=fit.side.holdout.how,
        optimistic=fit.side.holdout.optimistic,
        scans=len(table),
        metrics=score(table),
        room_recall=recall,
        confusions=[Confusion(**cell) for cell in most_confused(table)],
    )
