"""ESPresense's boards, on MQTT. The topics and fields are those of its source at a6f1105."""

import json
from collections.abc import Callable

from cwtloc.server.live.receivers.receivers import Reading, Receivers

LASTS_S = 12.0  # a board reports every 5 s, and one report may be lost
LAG_S = 7.5  # it reports a mean over 15 s
BOARD = "node:"  # the boards enrol and hear each other too


def listeners(receivers: Receivers) -> dict[str, Callable[[list[str], bytes, bool], None]]:
    def on_reading(levels: list[str], payload: bytes, is_retained: bool) -> None:
        report = json.loads(payload)
        if not is_retained:
            label, dbm = str(report.get("name") or ""), None if levels[2].startswith(BOARD) else report.get("rssi")
            receivers.hear(Reading(levels[3], levels[2], dbm, LASTS_S, label, LAG_S))

    def on_status(levels: list[str], payload: bytes, is_retained: bool) -> None:
        if is_online := payload == b"online":
            receivers.add(levels[2])
        receivers.set_status(levels[2], is_online)

    def on_name(levels: list[str], payload: bytes, is_retained: bool) -> None:
        if payload:
            receivers.set_name(levels[2], payload.decode())

    def on_enrolment(levels: list[str], payload: bytes, is_retained: bool) -> None:
        config = json.loads(payload) if payload else None
        identifier = None if config is None else str(config.get("id") or levels[2])
        if not (identifier or "").startswith(BOARD):
            receivers.following.enrol(levels[2], identifier, str((config or {}).get("name") or ""))

    return {
        "espresense/devices/+/+": on_reading,
        "espresense/rooms/+/name": on_name,
        "espresense/rooms/+/status": on_status,
        "espresense/settings/+/config": on_enrolment,
    }
