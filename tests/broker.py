"""A real mosquitto on loopback, for tests."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

import jinja2
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from cwtloc.server.demo_receivers import broker_command
from tests.serving import wait_for


class Broker:
    def __init__(self, folder):
        try:
            self.command, self.port = broker_command(folder)
        except SystemExit:
            pytest.skip("mosquitto is not installed")
        self.option = ("--mqtt", f"mqtt://127.0.0.1:{self.port}")

    @contextmanager
    def running(self):
        with subprocess.Popen(self.command) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def listening(self):
        """Yields a client, and the messages that it has had."""
        messages, client = [], Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_message = lambda _, __, message: messages.append(message)
        client.connect_async("127.0.0.1", self.port)
        client.loop_start()
        try:
            wait_for(client.is_connected)
            yield client, messages
        finally:
            client.disconnect()
            client.loop_stop()

    def sensors(self):
        """What a Home Assistant that starts now would show: each device's state, from retained messages alone."""
        with self.listening() as (client, messages):
            time.sleep(0.1)
            client.publish("end", "of the retained ones")
            wait_for(lambda: any(message.topic == "end" for message in messages))
        retained, shown = {message.topic: message.payload.decode() for message in messages if message.retain}, {}
        for topic, text in retained.items():
            if re.fullmatch(r"homeassistant/sensor/[\w-]+/[\w-]+/config", topic, re.ASCII):
                config = json.loads(text)
                if config["name"] != "Room":
                    continue
                state = {"value_json": json.loads(retained.get(config["state_topic"], '{"place": {}}'))}
                value, attributes = (
                    jinja2.Template(config[f"{name}_template"]).render(state) for name in ("value", "json_attributes")
                )
                assert isinstance(json.loads(attributes), dict)
                is_available = retained.get(config["availability_topic"]) == "online"
                shown[config["device"]["name"]] = value if is_available else "unavailable"
        return shown, retained
