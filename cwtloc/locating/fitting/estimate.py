"""What held-out training scans say about a model."""

import numpy as np

from cwtloc.locating.evaluation.predictions import hits
from cwtloc.locating.evaluation.scores import most_confused, per_class, score
from cwtloc.locating.fitting.fit import Fit
from cwtloc.locating.inference.metadata import Confusion, Estimate
from cwtloc.survey.places import place_name


def estimate(fit: Fit) -> Estimate | None:
    if (table := fit.validation) is None:
        return None
    places = fit.model.site.places
    names = [name for name in ("building", "floor", "room") if name in places.table]
    areas = {place_name(place) for place in places.table[names].to_dict("records")} if names else set()
    scored = table.reindex(columns=[f"true_{name}" for name in names]).set_axis(names, axis="columns")
    tested = {place_name(place) for place in scored.to_dict("records")}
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
        untested=sorted(areas - tested),
        on_surveyed_points=fit.side.on_surveyed_points,
    )
