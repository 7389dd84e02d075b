import asyncio
import itertools
import json
import resource
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import numpy as np
import pandas as pd
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from websockets.exceptions import InvalidStatus

from cwtloc.scan import Scan
from cwtloc.server import settings
from cwtloc.server.database import Database, RowWrite
from cwtloc.server.hub import Family
from cwtloc.server.store import Arrival, add_arrivals, cleaned, forget_device
from cwtloc.survey.readers.files import read_survey
from tests.helpers import FIXTURES, scans_in
from tests.serving import WITH_MODEL, serving, wait_for

SCAN = {"a": -50}


def query(folder, statement):
    with closing(sqlite3.connect(folder / "cwtloc.sqlite")) as connection:
        return connection.execute(statement).fetchall()


def teach(server, rooms, **fields):
    for room in ("R1", "R5"):
        for scan in scans_in(rooms, room)[:15]:
            assert server.send(scan, l=room, **fields)["success"]


def test_find3s_sample_trains_unprompted_and_is_located(tmp_path, find3):
    with serving(tmp_path) as server:
        for line in (find3 / "learn.jsons").read_text().splitlines():
            assert server.http.post("/data", content=line).json()["success"]
        wait_for(lambda: server.get("/api/v1/locations/demo")["success"])
        replies = [
            server.http.post("/classify", content=line).json()
            for line in (find3 / "track.jsons").read_text().splitlines()
        ]
    labels = (find3 / "track-labels.txt").read_text().splitlines()
    hits = [reply["analysis"]["guesses"][0]["location"] == label for reply, label in zip(replies, labels, strict=True)]
    assert sum(hits) >= 0.9 * len(hits)


def test_a_killed_training_keeps_the_old_model_and_a_good_one_swaps_without_a_gap(tmp_path, rooms):
    scan = scans_in(rooms, "R1")[20]
    with serving(tmp_path, *WITH_MODEL) as server:

        def answer():
            return server.send(scan, "/classify")["analysis"]["guesses"][0]["location"]

        teach(server, rooms)
        assert "model that you brought" in server.training()["obstacle"]
        server.post("/app/train")
        wait_for(server.process.children)[0].kill()
        assert "killed" in wait_for(lambda: server.training()["error"])
        assert answer() == "R1"

        server.post("/app/rename-room", room="r1", name="Study")
        server.post("/app/exclude", access_point=next(iter(scan)).upper())
        server.post("/app/train")
        answers = []
        wait_for(lambda: answers.append(answer()) or answers[-1] == "study")
        assert set(answers) == {"R1", "study"}
        wait_for(lambda: not server.training()["running"])
        state = server.get("/app/survey", family="home")
        assert state["training"]["error"] is None
        assert next(iter(scan)) not in state["model"]["access_points"]
    with serving(tmp_path, *WITH_MODEL) as server:  # the same --model again undoes nothing
        assert answer() == "study"


def test_acknowledged_scans_survive_kill_9_under_load_and_during_training(tmp_path, rooms):
    acknowledged, stamps = [], itertools.count(1_700_000_000_000)
    with serving(tmp_path) as server:
        teach(server, rooms)
        server.post("/app/train")
        (trainer,) = wait_for(server.process.children)

        def flood():
            with suppress(httpx.TransportError), httpx.Client(base_url=server.address, trust_env=False) as http:
                for stamp in itertools.islice(stamps, 5000):
                    if replace(server, http=http).send(SCAN, t=stamp, l="x" * (stamp % 2))["success"]:
                        acknowledged.append(stamp)

        threads = [threading.Thread(target=flood) for _ in range(8)]
        for thread in threads:
            thread.start()
        wait_for(lambda: len(acknowledged) > 300)
        server.process.kill()
        trainer.kill()
        for thread in threads:
            thread.join()
    with serving(tmp_path) as server:
        assert server.send(SCAN)["success"]
    assert set(acknowledged) <= {stamp for (stamp,) in query(tmp_path, "SELECT time_ms FROM scans")}


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_full_disk_is_a_refusal_and_passes(tmp_path):
    with serving(tmp_path) as server:
        assert server.send(SCAN, l="before")["success"]
        server.process.rlimit(resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))
        reply = server.send(SCAN, l="during")
        assert not reply["success"]
        assert "disk" in reply["message"]
        server.process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert server.send(SCAN, l="after")["success"]
        assert [scan["l"] for scan in server.get("/api/v1/data/home")["data"]] == ["before", "after"]


def test_the_last_answer_survives_a_restart_then_turns_to_away_then_expires(tmp_path, rooms):
    def location():
        return server.get("/api/v1/location_basic/home/phone").get("data", {}).get("loc")

    with serving(tmp_path, *WITH_MODEL) as server:
        server.send(SCAN, l="kept", device="surveyor")
        server.send(scans_in(rooms, "R5")[0] | {"telltale": -90})
    with serving(tmp_path) as server:
        assert location() == "R5"
    with serving(tmp_path, "--away-after", "0.1") as server:
        assert location() == "away"
    with serving(tmp_path, "--history-days", "1e-6") as server:
        wait_for(lambda: query(tmp_path, "SELECT room FROM scans") == [("kept",)])
        assert location() is None
    assert not any(b"telltale" in path.read_bytes() for path in tmp_path.glob("cwtloc.sqlite*"))


def test_the_secret_is_private_lasting_and_replaceable(tmp_path, capfd, refused):
    folder = tmp_path / "server"
    with serving(folder) as server:
        first = urlsplit(server.address)
        assert [each.laddr.ip for each in server.process.net_connections() if each.status == "LISTEN"] == ["127.0.0.1"]
        assert httpx.post(f"http://{first.netloc}/data", json={}, trust_env=False).status_code == 404
        server.send(SCAN, family="../../escape", l="x")
        with server.socket() as frames:
            frames.send("Hello")
        assert "Another server" in refused("serve", "--dir", folder)
    assert first.path[1:] not in capfd.readouterr().err
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}
    assert [path.name for path in tmp_path.iterdir()] == ["server"]
    for options, same in (((), True), (("--new-secret",), False)):
        with serving(folder, *options) as server:
            assert (urlsplit(server.address).path == first.path) == same


def test_limits_on_families_devices_and_sockets(tmp_path):
    with serving(tmp_path) as server, ExitStack() as sockets:
        for field, limit in (("family", settings.MAX_FAMILIES), ("device", settings.MAX_DEVICES)):
            assert server.send(SCAN)["success"]
            assert all(server.send(SCAN, **{field: str(number)})["success"] for number in range(limit - 1))
            assert f"limit of {limit:,}" in server.send(SCAN, **{field: "one too many"})["message"]
        for _ in range(settings.MAX_SOCKETS):
            sockets.enter_context(server.socket(ping_interval=None))
        with pytest.raises(InvalidStatus, match="429"):
            server.socket()


def test_a_subscriber_that_never_reads_holds_up_nobody(tmp_path):
    bulky = {f"{number:0100}": -50 for number in range(900)}  # 100 kB a frame, to fill every buffer
    with serving(tmp_path) as server, server.socket(max_queue=1, close_timeout=0), server.socket() as reader:
        for stamp in range(1, 350):
            assert server.send(bulky, t=stamp)["success"]
            assert json.loads(reader.recv(20))["time"] == stamp


def test_importing_twice_adds_nothing_and_exports_read_back(tmp_path, rooms):
    with serving(tmp_path / "first") as server:
        teach(server, rooms)
        server.post("/api/learn", device="d", wifi=SCAN, room="=cmd", x=1, y=2, floor="1")
        saved = server.get("/api/v1/data/home")
        (tmp_path / "survey.csv").write_bytes(server.http.get("/app/survey.csv?family=home").content)
    (tmp_path / "saved.json").write_text(json.dumps(saved, indent=1))
    (tmp_path / "dump.jsons").write_text("\n".join(map(json.dumps, saved["data"])))
    for folder in ("second", "second", "first"):
        with serving(
            tmp_path / folder, "--import", tmp_path / "saved.json", "--import", tmp_path / "dump.jsons"
        ) as server:
            assert server.get("/api/v1/data/home") == saved
    for _ in range(2):  # what is deleted stays deleted, though the same file is named at the next start
        with serving(tmp_path / "second", "--import", tmp_path / "saved.json") as server:
            reply = server.post("/app/delete-scans", device="d", from_ms=0, to_ms=2**62)
    assert reply["message"] == "Deleted 0 scans."
    assert ",'=cmd," in (tmp_path / "survey.csv").read_text()
    table, dump = (read_survey([tmp_path / name]) for name in ("survey.csv", "dump.jsons"))
    np.testing.assert_array_equal(table.readings(dump.access_points), dump.rssi)
    pd.testing.assert_frame_equal(table.labels, dump.labels, check_like=True)


def test_a_database_of_schema_1_opens_whole_and_a_newer_one_is_refused(tmp_path, refused):
    shutil.copyfile(FIXTURES / "server-v1.sqlite", tmp_path / "cwtloc.sqlite")
    with serving(tmp_path, "--history-days", "1e5") as server:
        assert [scan["l"] for scan in server.get("/api/v1/data/simulated")["data"]] == ["r1"] * 3
        live, survey = (server.get(f"/app/{what}", family="simulated") for what in ("live", "survey"))
        assert (len(live["plans"]), live["checks"]["total"], survey["excluded"]) == (1, 1, ["hotspot"])
        assert [device["name"] for device in live["devices"]] == ["phone"]
    query(tmp_path, "PRAGMA user_version = 2")
    assert "newer cwtloc" in refused("serve", "--dir", tmp_path, "--port", "0")


def test_answers_are_published_to_mosquitto(tmp_path, rooms):
    program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
    if not program:
        pytest.skip("mosquitto is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    scan, messages, client = scans_in(rooms, "R1")[0], [], Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("home/location/+")
    client.on_message = lambda _, __, message: messages.append(message)
    with serving(tmp_path / "server", *WITH_MODEL, "--mqtt", f"mqtt://127.0.0.1:{port}") as server:
        assert server.send(scan)["success"]  # the broker is still down
        with subprocess.Popen([program, "-c", tmp_path / "broker.conf"]) as broker:
            try:
                client.connect_async("127.0.0.1", port)
                client.loop_start()
                wait_for(lambda: server.send(scan, device="a/#") and messages, 90)
            finally:
                client.loop_stop()
                broker.terminate()
    assert messages[0].topic == "home/location/a%2F%23"
    assert json.loads(messages[0].payload)["location"] == "R1"


def test_a_brought_models_ap_names_match_in_any_case():
    family = Family("home")
    family.serve(SimpleNamespace(access_points=("WAP001",), metadata=SimpleNamespace(bluetooth=False)))
    assert family.readings(cleaned(Scan("f", "d", 0, {"wifi": {"WAP001": -50}}))) == {"WAP001": -50}


def test_rows_written_together_keep_their_order_and_a_bad_one_fails_alone(tmp_path):
    def arrival(number, device_row_length=6):
        scan = cleaned(Scan("home", "phone", number, {"wifi": SCAN}, {"room": "hall"} if number % 2 else {}))
        return RowWrite(
            add_arrivals, Arrival(scan, number, ("home", "phone", 0, number, "{}", None)[:device_row_length])
        )

    async def write(*works):
        return await asyncio.gather(*map(database.write, works), return_exceptions=True)

    def column(query):
        return database.read_now(lambda connection: [row[0] for row in connection.execute(query)])

    with closing(Database(tmp_path / "db")) as database:
        forget = partial(forget_device, family="home", device="phone")
        assert asyncio.run(write(*map(arrival, range(4)), forget, *map(arrival, range(4, 5000)))) == [None] * 5001
        outcomes = asyncio.run(write(arrival(5000), arrival(5001, device_row_length=5), arrival(5002)))
        assert [outcome is None for outcome in outcomes] == [True, False, True]
        assert column("SELECT arrived FROM scans ORDER BY id") == [1, 3, *range(4, 5001), 5002]
        assert (column("SELECT last_seen FROM devices"), column("SELECT revision FROM families")) == ([5002], [2500])
