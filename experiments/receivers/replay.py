"""The server without its HTTP, on a clock that the replay moves. It gets the receivers' own messages."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from cwtloc.server.inputs import espresense, theengs
from cwtloc.server.live.receivers.scanning import make_scans
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Settings
from cwtloc.server.storage import labels, receivers, scans
from cwtloc.server.storage.folder import Storage
from cwtloc.server.storage.plans import Plan
from cwtloc.server.storage.rows import RECEIVERS
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.survey.scan import Scan
from experiments.receivers.sites import Site, by_second

PAUSE_S = 200  # between two walks, after which the tracker starts afresh


def _set_up(connection: sqlite3.Connection, site: Site, survey: list[pd.DataFrame]) -> None:
    """What the owner does on the page: a plan, the receivers' places, and any recordings."""
    receivers.set_names(connection, "home", dict.fromkeys(site.receivers.index))
    labels.write(
        connection, "home", [("plan", ("", ""), None, Plan(0, site.size.imag / site.size.real, site.size.real))]
    )
    for name, at in zip(site.receivers.index, site.receivers, strict=True):
        receivers.save(connection, "home", name, receivers.Placement(name, name, position=(at.real, at.imag)))
    for run in survey:
        recording, truths = (
            scans.start_recording(connection, "home", 1, "walk"),
            run["truth"].to_numpy(complex).round(2),
        )
        for (_, row), at, room in zip(run.iterrows(), truths, site.room_at(truths), strict=True):
            sensors = {
                "wifi": {},
                "bluetooth": {},
                RECEIVERS: row[site.receivers.index].dropna().map(lambda dbm: dbm.real).to_dict(),
            }
            scan = Scan("home", "tag", 0, sensors, {"room": room, "x": at.real, "y": at.imag})
            scans.add(connection, recording, [scans.Labelled(scan, 1, round(1000 * row["time"].real), 0)])


async def replay(
    folder: Path,
    site: Site,
    survey: list[pd.DataFrame],
    walks: list[tuple[pd.DataFrame, pd.DataFrame]],
    gains_db: list[float],
    is_espresense: bool,
) -> pd.DataFrame:
    """A row for each device and second. Each walk is its packets and those that are sent; each device has a gain."""
    with closing(Storage(folder)) as storage:
        storage.survey.write_now(_set_up, site, survey)
        live = Live(Settings(folder), storage)
        family, learner = live.family("home"), Learner(live)
        on_reading, _, on_status, on_enrolment = espresense.listeners(family.receivers).values()
        on_packet, _ = theengs.listeners(family.receivers).values()
        for name in site.receivers.index:
            on_status(["espresense", "rooms", name, "status"], b"online", True)
        for gain_db in gains_db:
            on_enrolment(["espresense", "settings", f"{gain_db}", "config"], b"{}", True)
        if error := await learner.refit(family):
            raise RuntimeError(error)
        rows, now_s = [], time.time()
        with patch("time.time", lambda: now_s):
            for number, (run, sent) in enumerate(walks):
                now_s += PAUSE_S
                await live.notice_silence()
                for _, truth, packets in by_second(run, sent):
                    now_s += 1
                    for receiver, dbm in zip(packets["receiver"], packets["dbm"], strict=True):
                        for gain_db in gains_db:
                            payload = json.dumps({"rssi": dbm + gain_db}).encode()
                            if is_espresense:
                                on_reading(["espresense", "devices", f"{gain_db}", receiver], payload, False)
                            else:
                                on_packet(["home", receiver, "BTtoMQTT", f"{gain_db}"], payload, False)
                    await make_scans(live)
                    for name, device in family.devices.items():
                        if device.answer and now_s - device.last_seen < PAUSE_S:
                            position = complex(*family.metres(device.answer) or (float("nan"),))
                            row = {"gain_db": float(name), "walk": number, "truth": truth, "position": position}
                            rows.append(
                                row | {"radius_m": device.answer.radius_m, "room": (device.presence.now or [None])[0]}
                            )
    return pd.DataFrame(rows)
