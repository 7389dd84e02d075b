"""Against Home Assistant's own core and mosquitto: `make test-home-assistant`."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from tests.broker import Broker
from tests.flat import BOARDS, QUICK_RECEIVERS, heard_by_boards
from tests.helpers import ROOT, code_blocks
from tests.serving import serving, wait_for

PYTHON = os.environ.get("CWTLOC_HOME_ASSISTANT")
ROOM, TRACKER = "sensor.watch_room", "device_tracker.watch"


@contextmanager
def home_assistant(folder, port):
    folder.mkdir(exist_ok=True)
    (folder / "states.json").write_text("{}")
    command = [PYTHON, "-I", ROOT / "tests" / "home_assistant_core.py", folder, str(port)]
    with subprocess.Popen([*command, code_blocks("home-assistant.md", "yaml")[0]], stdin=subprocess.PIPE) as process:
        yield process


@pytest.mark.skipif(not PYTHON, reason="run `make test-home-assistant`")
def test_entities_appear_follow_a_device_and_survive_each_restart(tmp_path):
    broker, rng = Broker(tmp_path), np.random.default_rng(0)

    def entity(name):
        assert core.poll() is None
        return json.loads((tmp_path / "core" / "states.json").read_text()).get(name, {})

    def carry(room):
        for board, dbm in heard_by_boards(BOARDS[f"{room}_board"], rng).items():
            server.send({}, "/passive", device=board.removesuffix("_board"), s={"bluetooth": {"w": dbm}})
        found = (
            entity(ROOM).get("state"),
            entity(TRACKER).get("state"),
            entity(f"sensor.home_rooms_{room}").get("devices"),
        )
        return found == (room, "home", ["watch"])

    def start_server(*options):
        return servers.enter_context(serving(tmp_path / "server", *broker.option, *options, setup=QUICK_RECEIVERS))

    with ExitStack() as brokers, ExitStack() as servers, ExitStack() as cores:
        brokers.enter_context(broker.running())
        server, core = start_server(), cores.enter_context(home_assistant(tmp_path / "core", broker.port))
        server.send({}, "/passive", device="den", s={"bluetooth": {"w": -50}})
        (nearby,) = wait_for(
            lambda: (
                server.send({}, "/passive", device="den", s={"bluetooth": {"w": -50}})
                and server.get("/app/nearby", family="home")
            )
        )
        server.post("/app/follow", digest=nearby["digest"], device="watch")
        wait_for(lambda: carry("den"), 40)
        changes = entity(ROOM)["changes"]
        assert all(carry("den") for _ in range(200))
        assert (entity(ROOM)["changes"], entity("light.kitchen")) == (changes, {})
        wait_for(lambda: carry("kitchen") and entity("light.kitchen"))  # the manual's automation
        wait_for(lambda: entity("sensor.home_rooms_den")["state"] == "0")

        cores.close()
        core = cores.enter_context(home_assistant(tmp_path / "core", broker.port))
        wait_for(lambda: entity(ROOM).get("state") == "kitchen")
        brokers.close()
        wait_for(lambda: entity(ROOM)["state"] == "unavailable")
        brokers.enter_context(broker.running())
        wait_for(lambda: carry("loft"))
        servers.close()
        wait_for(lambda: entity(ROOM)["state"] == "unavailable")
        server = start_server("--away-after", "3")
        wait_for(lambda: carry("study"))
        wait_for(lambda: (entity(TRACKER)["state"], entity(ROOM).get("last_room")) == ("not_home", "study"))
        server.post("/app/erase", device="watch")
        wait_for(lambda: not entity(ROOM) and not entity(TRACKER))
