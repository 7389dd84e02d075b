"""Write survey.csv and later.csv: three simulated rooms in a row, on three days. Needs only the standard library."""

import csv
import math
import random
from pathlib import Path

ROOMS = ("kitchen", "hall", "study")
ROOM_WIDTH_M = 5
ACCESS_POINTS = {f"02:00:00:00:00:{number:02x}": (2 * number, 4 * (number % 2)) for number in range(8)}
random.seed(0)


def write(name: str, days: list[int]) -> None:
    with Path(name).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["room", "x", "y", "time", *ACCESS_POINTS])
        for day in days:
            for minute in range(60):
                x, y = minute // 4 + 0.5, 1 + 2 * (minute % 2)
                distances = [1 + math.dist((x, y), spot) for spot in ACCESS_POINTS.values()]
                levels = [round(random.gauss(-35 - 35 * math.log10(distance), 2)) for distance in distances]
                table.writerow([ROOMS[int(x // ROOM_WIDTH_M)], x, y, f"2026-01-{day:02} 10:{minute:02}:00", *levels])


write("survey.csv", [1, 2])
write("later.csv", [3])
