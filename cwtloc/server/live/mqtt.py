"""The connection to the user's MQTT broker. Of a retained topic, only the latest message is sent."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from cwtloc.errors import UserError
from cwtloc.server.settings import Refusal

PORTS = {"mqtt": 1883, "mqtts": 8883}
MOST_IN_FLIGHT = 20  # paho's own default
KEEPALIVE_S = 30
Listener = Callable[[list[str], bytes, bool], None]  # takes a topic's levels, the payload, and whether it was retained
log = logging.getLogger(__name__)


class Broker:
    """Connects and reconnects in the background. Its methods and `listeners` run on the event loop.

    Attributes:
        retained: What the broker should hold, by topic.
        listeners: By a topic's pattern, what takes its messages. Add them before `start`.
    """

    def __init__(self, url: str, status_topic: str) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            if not self._host or parts.scheme not in PORTS:
                raise ValueError
        except (KeyError, ValueError):
            raise UserError(
                "Cannot use the --mqtt address: write mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS."
            ) from None
        self.retained, self.listeners = {status_topic: "online"}, dict[str, Listener]()
        self._status_topic, self._told = status_topic, False
        self._due: dict[str, None] = {}  # topics, in their order
        self._in_flight: dict[int, str] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            password = unquote(parts.password) if parts.password else os.environ.get("CWTLOC_MQTT_PASSWORD")
            client.username_pw_set(unquote(parts.username), password)
        if parts.scheme == "mqtts":
            client.tls_set()
        client.will_set(status_topic, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 10)

    def start(self) -> None:
        on_loop, client = asyncio.get_running_loop().call_soon_threadsafe, self._client

        def passing_on(handle: Callable[..., None]) -> Any:
            return lambda _, __, *arguments: on_loop(handle, *arguments)

        client.on_connect = passing_on(self._connected)
        client.on_connect_fail = passing_on(lambda: self._tell(f"Cannot reach the MQTT broker at {self._host}"))
        client.on_publish = passing_on(self._published)
        for pattern, listener in self.listeners.items():
            client.message_callback_add(pattern, passing_on(partial(self._received, listener)))
        client.connect_async(self._host, self._port, KEEPALIVE_S)
        client.loop_start()

    def stop(self) -> None:
        with suppress(RuntimeError, ValueError):  # not connected, so the broker has sent the will
            self._client.publish(self._status_topic, "offline", qos=1, retain=True).wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def retain(self, topic: str, text: str | None) -> None:
        """None withdraws the topic."""
        if text is None:
            self.retained.pop(topic, None)
        elif self.retained.get(topic) == text:
            return
        else:
            self.retained[topic] = text
        self._due[topic] = None
        self._send()

    def announce(self, topic: str, text: str) -> None:
        """News, which is dropped while the broker is out of reach."""
        if self._client.is_connected():
            self._client.publish(topic, text, qos=1)

    def send_all(self) -> None:
        self._due |= dict.fromkeys(self.retained)
        self._send()

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    def is_behind(self, topic: str) -> bool:
        return topic in self._due or topic in self._in_flight.values()

    def _send(self) -> None:
        """Only a few at a time, since the client would replay its whole queue after a stall."""
        while len(self._in_flight) < MOST_IN_FLIGHT and self._client.is_connected():
            if not (topic := next((each for each in self._due if each not in self._in_flight.values()), None)):
                return
            del self._due[topic]
            # An empty message makes the broker drop what it retained.
            self._in_flight[self._client.publish(topic, self.retained.get(topic, ""), qos=1, retain=True).mid] = topic

    def _published(self, number: int, *_: Any) -> None:
        self._in_flight.pop(number, None)
        self._send()

    def _connected(self, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            return self._tell(f"The MQTT broker refused the connection ({reason})")
        self._told = False
        self._client.subscribe([(pattern, 0) for pattern in self.listeners])
        self.send_all()

    def _received(self, listener: Listener, message: MQTTMessage) -> None:
        # Anything may be published on a broker. It is never logged, since it may hold a key.
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError, Refusal):
            listener(message.topic.split("/"), bytes(message.payload), message.retain)

    def _tell(self, problem: str) -> None:
        if not self._told:
            log.warning("%s; trying again.", problem)
        self._told = True
