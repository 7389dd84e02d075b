"""What a report concludes, for its page and for the terminal."""

from dataclasses import dataclass
from typing import Self

from cwtloc.report.leaderboard import leaderboard
from cwtloc.report.table import Table
from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.findings import who_won
from cwtloc.research.comparison.studies import Study, find_studies


@dataclass(frozen=True, eq=False)
class Overview:
    """`winners` has a sentence for each case."""

    cases: list[Case]
    winners: list[str]
    studies: list[Study]
    leaderboard: Table | None

    @classmethod
    def of(cls, cases: list[Case]) -> Self:
        return cls(cases, list(map(who_won, cases)), find_studies(cases), leaderboard(cases))

    def lines(self) -> list[str]:
        if self.studies:
            return [f"{study.answer} {study.choice}".strip() for study in self.studies]
        return ([self.leaderboard.cells.to_string(index=False)] if self.leaderboard else []) + [
            f"{case.title}{' (optimistic split)' * case.optimistic}: {winner}"
            for case, winner in zip(self.cases, self.winners, strict=True)
        ]
