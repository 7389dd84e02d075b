"""Damaged rows. A few are named and skipped; more are a sign that the file is misunderstood."""

from collections.abc import Sequence
from typing import NamedTuple

from cwtloc.errors import UserError
from cwtloc.text import counted, listed

ALWAYS_FEW, FEW_SHARE, MOST_SHARE = 3, 0.02, 1 / 3


class Damage(NamedTuple):
    """`cause` follows "row 4", as in " has 11 cells"."""

    number: int
    cause: str
    fix: str

    def refusal(self, source: str, noun: str = "row") -> str:
        return f"{source}, {noun} {self.number}{self.cause}{': ' * bool(self.fix)}{self.fix}."


def are_few(damaged: int, total: int) -> bool:
    return damaged <= min(max(ALWAYS_FEW, FEW_SHARE * total), MOST_SHARE * total)


def skipped_note(source: str, damage: Sequence[Damage], total: int, noun: str = "row") -> list[str]:
    """The note for these of `total` rows, if there are any. Raises if they are not few."""
    if not damage:
        return []
    first = min(damage)
    if not are_few(len(damage), total):
        raise UserError(first.refusal(source, noun))
    numbers = listed(map(str, sorted({each.number for each in damage})))
    which = f" ({numbers})" * (len(damage) > 1)
    cause = f"{noun.capitalize()} {first.number}{first.cause}"
    return [f"{source}: skipped {counted(len(damage), f'damaged {noun}')}{which}. {cause}."]
