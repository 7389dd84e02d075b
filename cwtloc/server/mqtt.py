"""Publishing answers to the user's MQTT broker."""

import logging
import os
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cwtloc.errors import UserError

PORTS = {"mqtt": 1883, "mqtts": 8883}
QUEUED_MESSAGES = 1000
# A name must stay one level of the topic, and never be a wildcard.
_TOPIC_ESCAPES = str.maketrans({sign: f"%{ord(sign):02X}" for sign in "%/+#$"})
log = logging.getLogger(__name__)


class Publisher:
    """Connects and reconnects in the background. A broker that is down or slow only loses answers."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            if not self._host or parts.scheme not in PORTS:
                raise ValueError
        except (KeyError, ValueError):
            raise UserError(
                "Cannot use the --mqtt address: write mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS."
            ) from None
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            password = unquote(parts.password) if parts.password else os.environ.get("CWTLOC_MQTT_PASSWORD")
            client.username_pw_set(unquote(parts.username), password)
        if parts.scheme == "mqtts":
            client.tls_set()
        client.max_queued_messages_set(QUEUED_MESSAGES)
        client.reconnect_delay_set(1, 30)
        client.on_connect = self._connected
        client.on_connect_fail = lambda *_: log.warning("Cannot reach the MQTT broker at %s; trying again.", self._host)

    def _connected(self, client: Client, userdata: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            log.warning("The MQTT broker refused the connection: %s.", reason)

    def start(self) -> None:
        self._client.connect_async(self._host, self._port)
        self._client.loop_start()

    def stop(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, family: str, device: str, text: str) -> None:
        if self._client.is_connected():
            # Only at QoS 1 does the client bound its queue.
            self._client.publish(
                f"{family.translate(_TOPIC_ESCAPES)}/location/{device.translate(_TOPIC_ESCAPES)}", text, qos=1
            )
