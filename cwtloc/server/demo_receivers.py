"""`make live ARGS=--receivers`: simulated ESPresense boards, on a real mosquitto."""

import json
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cwtloc.datasets import simulated

REPORT_S = 5
BOARDS = {
    f"r{room + 1}": ((room + 0.5) * simulated.ROOM_WIDTH_M, 1 + 5.5 * (room % 2)) for room in range(simulated.ROOMS)
}


def broker_command(folder: str | Path) -> tuple[list[str], int]:
    """The command that runs mosquitto on a free loopback port, and that port."""
    if not (program := shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")):
        raise SystemExit("The simulated boards need an MQTT broker: install mosquitto.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (config := Path(folder, "mosquitto.conf")).write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    return [program, "-c", str(config)], port


@contextmanager
def running_broker(folder: str) -> Iterator[tuple[str, Client]]:
    """Yields its URL on loopback, and a client that has announced the boards and an enrolled phone."""
    command, port = broker_command(folder)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        client = Client(CallbackAPIVersion.VERSION2)
        client.connect_async("127.0.0.1", port)
        for board in BOARDS:
            client.publish(f"espresense/rooms/{board}/status", "online", qos=1, retain=True)
        enrolment = json.dumps({"id": "simulated-watch", "name": "Simulated watch"})
        client.publish("espresense/settings/simulated/config", enrolment, qos=1, retain=True)
        client.loop_start()
        try:
            yield f"mqtt://127.0.0.1:{port}", client
        finally:
            client.loop_stop()
            process.terminate()


def report(client: Client, second: int, position: np.ndarray, rng: np.random.Generator) -> None:
    """The boards whose turn it is report the watch at (2,) metres, and a tag that lies in the last office."""
    for number, (board, at) in enumerate(BOARDS.items()):
        if (second + number) % REPORT_S == 0:
            for device, spot in (("simulated-watch", position), ("tile:simulated-keys", np.array(BOARDS["r5"]) + 1)):
                walls = abs(spot[0] // simulated.ROOM_WIDTH_M - number)
                dbm = -57 - 18 * np.log10(1 + np.linalg.norm(spot - at)) - 3 * walls + rng.normal(0, 2)
                client.publish(
                    f"espresense/devices/{device}/{board}", json.dumps({"id": device, "rssi": round(dbm, 1)})
                )
