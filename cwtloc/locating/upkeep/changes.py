"""What upkeep changed, in sentences."""

from dataclasses import dataclass, field

from cwtloc.text import counted, listed

MOST_NAMED = 4


@dataclass
class Changes:
    """Each list names APs, but for `remarks`, which are sentences, and `to_survey`, which names places.

    Attributes:
        moved: Each with where it was strongest and where it is now.
        waiting: New, and left out until scans come from all around them.
        unneeded: New, and left out because the survey has lost nothing that they could make up for.
    """

    source: str
    scans: int = 0
    used: int = 0
    gone: list[str] = field(default_factory=list)
    learnt: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    unneeded: list[str] = field(default_factory=list)
    hotspots: list[str] = field(default_factory=list)
    to_survey: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        kinds = (
            ("Retired {} that went silent", self.gone),
            ("Learnt {}", self.learnt),
            ("Left out {} that came and went, or travelled along, like a hotspot", self.hotspots),
            ("Left out {} until scans come from all around", self.waiting),
            ("Left out {} as new and not needed", self.unneeded),
        )
        lines = [*self.remarks, *(f"Moved: {each}." for each in self.moved)]
        lines += [
            f"{words.format(counted(len(names), 'access point'))}: {listed(names, MOST_NAMED)}."
            for words, names in kinds
            if names
        ]
        lines += [f"Survey, or just carry a scanning phone, in: {listed(self.to_survey)}."] * bool(self.to_survey)
        opening = f"{self.source}: {self.used:,} of {counted(self.scans, 'scan')} could be placed."
        return [opening, *(f"  {line}" for line in lines or ["No change was found where they were taken."])]
