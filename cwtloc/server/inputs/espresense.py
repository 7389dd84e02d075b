"""ESPresense's boards, on MQTT. The topics and fields are those of its source at a6f1105."""

import json
from collections.abc import Callable

from cwtloc.server.live.receivers.receivers import Reading, Receivers

LASTS_S = 12.0  # a board reports every 5 s, and one report may be lost
LAG_S = 7.5  # it reports a mean over 15 s


def listeners(receivers: Receivers) -> dict[str, Callable[[list[str], bytes, bool], None]]:
    def on_reading(levels: list[str], payload: bytes, is_retained: bool) -> None:
        report = json.loads(payload)
        if not is_retained:
            label = str(report.get("name") or "")
            receivers.hear(Reading(levels[3], levels[2], report.get("rssi"), LASTS_S, label, LAG_S))

    def on_status(levels: list[str], payload: bytes, is_retained: bool) -> None:
        if payload:
            receivers.set_status(receivers.add(levels[2]), payload == b"online")

    def on_name(levels: list[str], payload: bytes, is_retained: bool) -> None:
        if payload:
            receivers.add(levels[2], payload.decode())

    def on_enrolment(levels: list[str], payload: bytes, is_retained: bool) -> None:
        config = json.loads(payload) if payload else None
        identifier = None if config is None else str(config.get("id") or levels[2])
        if not (identifier or "").startswith("node:"):  # the boards enrol each other too
            receivers.following.enrol(levels[2], identifier, str((config or {}).get("name") or ""))

    return {
        "espresense/devices/+/+": on_reading,
        "espresense/rooms/+/name": on_name,
        "espresense/rooms/+/status": on_status,
        "espresense/settings/+/config": on_enrolment,
    }
