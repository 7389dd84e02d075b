"""Live checks: scans whose true place the owner gave, with whether the answer was right."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from cwtloc.survey.scan import Scan


class Check(NamedTuple):
    id: int
    device: int
    model: int | None
    arrived: float
    scan: Scan
    hit: bool
    said: str
    learnt: bool

    def can_be_learnt(self, relabelled: float) -> bool:
        """Not if names or a scale have changed since: it would bring the old ones back."""
        return not self.hit and not self.learnt and self.arrived > relabelled


def add(
    connection: sqlite3.Connection, device: int, model: int | None, arrived: float, scan: Scan, hit: bool, said: str
) -> None:
    connection.execute(
        "INSERT INTO checks (family, device, model, arrived, scan, hit, said) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (scan.family, device, model, arrived, json.dumps(vars(scan)), hit, said),
    )


def of_family(connection: sqlite3.Connection, family: str) -> list[Check]:
    """The newest first."""
    query = f"SELECT {', '.join(Check._fields)} FROM checks WHERE family = ? AND counted ORDER BY id DESC"
    found = (Check(*row) for row in connection.execute(query, (family,)))
    return [check._replace(scan=Scan(**json.loads(str(check.scan)))) for check in found]


def set_counted(connection: sqlite3.Connection, family: str, ids: Iterable[int], counted: bool) -> None:
    connection.executemany(
        "UPDATE checks SET counted = ? WHERE family = ? AND id = ?", [(counted, family, each) for each in ids]
    )


def set_learnt(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    connection.executemany("UPDATE checks SET learnt = 1 WHERE id = ?", [(each,) for each in ids])
