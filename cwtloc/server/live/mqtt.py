"""Keeping the user's MQTT broker up to date. Everything is retained, and only a topic's latest message is sent."""

import asyncio
import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from cwtloc.errors import UserError
from cwtloc.server.live import home_assistant

PORTS = {"mqtt": 1883, "mqtts": 8883}
MOST_IN_FLIGHT = 20
KEEPALIVE_S = 30
log = logging.getLogger(__name__)


class Publisher:
    """Connects and reconnects in the background. Its methods run on the event loop."""

    def __init__(self, url: str, server: str) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            if not self._host or parts.scheme not in PORTS:
                raise ValueError
        except (KeyError, ValueError):
            raise UserError(
                "Cannot use the --mqtt address: write mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS."
            ) from None
        self._server, self._availability, self._told = server, home_assistant.availability_topic(server), False
        self._retained = {self._availability: "online"}  # what the broker should hold
        self._due: dict[str, None] = {}  # topics, in their order
        self._in_flight: dict[int, str] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            password = unquote(parts.password) if parts.password else os.environ.get("CWTLOC_MQTT_PASSWORD")
            client.username_pw_set(unquote(parts.username), password)
        if parts.scheme == "mqtts":
            client.tls_set()
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 10)

    def start(self) -> None:
        loop, client = asyncio.get_running_loop(), self._client

        def on_loop(handle: Callable[..., None], *arguments: Any) -> None:
            loop.call_soon_threadsafe(handle, *arguments)

        client.on_connect = lambda _, __, ___, reason, ____: on_loop(self._connected, reason)
        client.on_connect_fail = lambda *_: on_loop(self._tell, f"Cannot reach the MQTT broker at {self._host}")
        client.on_publish = lambda _, __, number, *___: on_loop(self._published, number)
        client.on_message = lambda _, __, message: on_loop(self._received, message)
        client.connect_async(self._host, self._port, KEEPALIVE_S)
        client.loop_start()

    def stop(self) -> None:
        with suppress(RuntimeError, ValueError):  # not connected, so the broker has sent the will
            self._client.publish(self._availability, "offline", qos=1, retain=True).wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def set_state(self, family: str, device: str, text: str) -> None:
        if (topic := home_assistant.state_topic(family, device)) not in self._retained:
            config = home_assistant.config(self._server, family, device)
            self._set(home_assistant.config_topic(self._server, family, device), config)
        self._set(topic, text)

    def remove(self, family: str, device: str) -> None:
        self._set(home_assistant.state_topic(family, device), None)
        self._set(home_assistant.config_topic(self._server, family, device), None)

    def _set(self, topic: str, text: str | None) -> None:
        if text is None:
            self._retained.pop(topic, None)
        else:
            self._retained[topic] = text
        self._due[topic] = None
        self._send()

    def _send(self) -> None:
        """Only a few at a time, since the client would replay its whole queue after a stall."""
        while len(self._in_flight) < MOST_IN_FLIGHT and self._client.is_connected():
            if not (topic := next((each for each in self._due if each not in self._in_flight.values()), None)):
                return
            del self._due[topic]
            # An empty message makes the broker drop what it retained.
            self._in_flight[self._client.publish(topic, self._retained.get(topic, ""), qos=1, retain=True).mid] = topic

    def _send_all(self) -> None:
        self._due |= dict.fromkeys(self._retained)
        self._send()

    def _published(self, number: int) -> None:
        self._in_flight.pop(number, None)
        self._send()

    def _connected(self, reason: Any) -> None:
        if reason.is_failure:
            return self._tell(f"The MQTT broker refused the connection ({reason})")
        self._told = False
        self._client.subscribe([(home_assistant.BIRTH_TOPIC, 0), (home_assistant.config_topic(self._server), 0)])
        self._send_all()

    def _received(self, message: MQTTMessage) -> None:
        if message.topic == home_assistant.BIRTH_TOPIC:
            if message.payload == b"online":
                self._send_all()
        elif message.payload and message.topic not in self._retained:  # erased while the broker was out of reach
            with suppress(ValueError, TypeError, KeyError):
                device = json.loads(message.payload)["device"]
                names = str(device["model"]), str(device["name"])
                if home_assistant.config_topic(self._server, *names) == message.topic:
                    self.remove(*names)

    def _tell(self, problem: str) -> None:
        if not self._told:
            log.warning("%s; trying again.", problem)
        self._told = True
