"""The container's start and health check, outside a container."""

import json
import os
import socket
import subprocess
import sys

import psutil
import pytest
import yaml

from cwtloc.server.storage.addresses import Addresses
from tests.broker import Broker
from tests.helpers import ROOT
from tests.serving import wait_for

START = [sys.executable, ROOT / "deploy" / "start.py"]


@pytest.mark.parametrize("show_addresses", [False, True])
def test_the_add_ons_options_reach_a_server_that_is_then_healthy(tmp_path, show_addresses):
    broker, definition = Broker(tmp_path), yaml.safe_load((ROOT / "deploy" / "add-on" / "config.yaml").read_text())
    assert definition["options"].keys() <= definition["schema"].keys()
    options = {"mqtt": broker.option[1], "family": "Cottage", "show_addresses": show_addresses, "away_after": 60.0}
    (tmp_path / "options.json").write_text(json.dumps(definition["options"] | options))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        settings = {"CWTLOC_DIR": str(tmp_path / "server"), "CWTLOC_PORT": str(probe.getsockname()[1])}
    env = os.environ | settings | {"CWTLOC_USER": psutil.Process().username(), "PYTHONUNBUFFERED": "1"}
    (tmp_path / "server").mkdir()

    def is_healthy():
        return subprocess.run([*START, "health"], env=env, capture_output=True, check=False).returncode == 0

    assert not is_healthy()
    with broker.running(), broker.listening() as (client, messages), (tmp_path / "log").open("w") as log:
        client.publish("espresense/rooms/hall/status", "online", retain=True)
        with subprocess.Popen(START, env=env, stdout=log) as process:
            try:
                wait_for(is_healthy)
                wait_for(lambda: any(each.topic == "cottage/occupants/hall" for each in messages))
            finally:
                process.terminate()
    secret = Addresses(tmp_path / "server").url("owner").rpartition("/")[2]
    assert (secret in (tmp_path / "log").read_text()) == show_addresses
