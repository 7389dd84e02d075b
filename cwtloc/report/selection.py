"""Which methods a figure draws when it has no room for all, and the words that say so."""

from collections.abc import Collection
from dataclasses import dataclass

from cwtloc.report.published import ACCURACY
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.pool import Pool

MOST_IN_DETAIL = 12
BEST_IN_DETAIL = 3
PROPOSALS = ("A", "A_tuned")


@dataclass(frozen=True, eq=False)
class Selection:
    """`pools` are best first. `note` is empty if they are all of the case's."""

    pools: list[Pool]
    note: str = ""

    @property
    def names(self) -> list[str]:
        return [pool.name for pool in self.pools]


def in_detail(case: Case, compared: Collection[str]) -> Selection:
    """All methods if they are few. Else the best, those named in `--compare`, and the paper's own."""
    if len(case.pools) <= MOST_IN_DETAIL:
        return Selection(case.pools)
    own = [pool for pool in case.pools if pool.preset in (*ACCURACY["room"], *PROPOSALS)]
    named = [pool for pool in case.pools if pool.name in compared]
    best = case.pools[: max(BEST_IN_DETAIL, MOST_IN_DETAIL - len(own) - len(named))]
    pools = [pool for pool in case.pools if pool in (*best, *own, *named)]
    which = [f"the best {len(best)}", *["the paper's own"] * bool(own), *["those compared"] * bool(named)]
    return Selection(pools, f"{len(pools)} of {len(case.pools)} methods: {', '.join(which)}. --compare adds others.")


def on_the_plan(case: Case, compared: Collection[str]) -> list[Pool]:
    """The best, the paper's proposal and those named in `--compare`. Each gets a figure that names it."""
    return [pool for pool in case.pools if pool is case.pools[0] or pool.preset in PROPOSALS or pool.name in compared]
