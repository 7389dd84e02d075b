"""Floor plans and their pictures."""

import json
import sqlite3
from typing import NamedTuple

from cwtloc.server.settings import Refusal
from cwtloc.server.storage.rows import frozen

Floor = tuple[str, str]  # a building and a floor, each empty if it has no name
Pin = tuple[float, float, float, float]  # x and y in metres, latitude and longitude


class Plan(NamedTuple):
    """survey-2.sql and survey-3.sql explain the fields."""

    picture: int
    aspect: float
    width_m: float
    left_m: float = 0
    bottom_m: float = 0
    turn: float = 0
    lined_up: bool = True
    pins: tuple[Pin, ...] | None = None


def of_family(connection: sqlite3.Connection, family: str) -> dict[Floor, Plan]:
    found = connection.execute("SELECT * FROM plans WHERE family = ? ORDER BY building, floor", (family,))
    return {row[1:3]: Plan._make((*row[3:-1], frozen(json.loads(row["pins"] or "null")))) for row in found}


def add_picture(connection: sqlite3.Connection, media_type: str, image: bytes) -> int:
    statement = "INSERT INTO pictures (media_type, image) VALUES (?, ?)"
    return connection.execute(statement, (media_type, image)).lastrowid or 0


def picture(connection: sqlite3.Connection, number: int) -> tuple[bytes, str]:
    if not (found := connection.execute("SELECT image, media_type FROM pictures WHERE id = ?", (number,)).fetchone()):
        raise Refusal("There is no such picture.", 404)
    return found[:]
