"""A simulated house of six rooms, with three routers and four neighbours on two bands."""

import numpy as np
import pandas as pd

ROOMS = {"den": 2 + 2j, "hall": 7 + 2j, "study": 12 + 2j, "loft": 2 + 7j, "bath": 7 + 7j, "shed": 12 + 7j}
ROUTERS = {"den": 1 + 1j, "study": 13 + 1j, "bath": 7 + 8j}
NEIGHBOURS = {"west": -8 + 4j, "east": 22 + 5j, "south": 6 - 11j, "north": 8 + 20j}
MOVED = ROUTERS | {"den": 13 + 8j}


def visit(day, routers=ROUTERS, rooms=ROOMS, each=25, bands=("2g", "5g"), gain=0):
    rng, names = np.random.default_rng(day), np.repeat(list(rooms), each)
    at = np.array([ROOMS[name] for name in names]) + rng.uniform(-2, 2, (len(names), 2)) @ [1, 1j]
    table = pd.DataFrame({"room": names, "time": 1.8e9 + 86_400 * day + 10 * np.arange(len(at))})
    for box, position in (routers | NEIGHBOURS).items():
        for band in bands:
            metres = np.abs(at - position) + 1
            dbm = -32 - 5 * (band == "5g") - 22 * np.log10(metres) - 0.9 * metres + gain + rng.normal(0, 3, len(at))
            table[f"{box} {band}"] = np.where(dbm > -92, dbm.round(), np.nan)
    return table
