"""Theengs' and OpenMQTTGateway's gateways, on MQTT, under their default base topic."""

import json
from collections.abc import Callable

from cwtloc.server.live.receivers.receivers import Reading, Receivers

LASTS_S = 75.0  # OpenMQTTGateway scans about once a minute by default


def listeners(receivers: Receivers) -> dict[str, Callable[[list[str], bytes, bool], None]]:
    def on_reading(levels: list[str], payload: bytes, is_retained: bool) -> None:
        report = json.loads(payload)
        if not is_retained and "rssi" in report:  # a gateway's own settings come on such a topic too
            label = str(report.get("name") or report.get("model") or "")
            receivers.hear(Reading(levels[1], str(report.get("id") or levels[3]), report["rssi"], LASTS_S, label))

    def on_status(levels: list[str], payload: bytes, is_retained: bool) -> None:
        receivers.set_status(levels[1], payload.lower() == b"online")

    return {"home/+/BTtoMQTT/+": on_reading, "home/+/LWT": on_status}
