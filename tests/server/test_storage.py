"""What the server keeps, through crashes, full disks, damage, imports and upgrades; and what it must not keep."""

import asyncio
import hashlib
import itertools
import json
import re
import resource
import shutil
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest

from cwtloc import read as read_survey
from cwtloc.server.storage import history
from cwtloc.server.storage.database import RowWrite
from cwtloc.server.storage.folder import Storage
from tests.flat import Flat, address
from tests.helpers import FIXTURES, MODEL, ROOT, scans_in
from tests.serving import WITH_MODEL, holds, query, serving, wait_for

SCAN = {"a": -50}


@contextmanager
def flooding(server, scan):
    """Yields the times of the acknowledged scans, of which the odd ones are labelled."""
    acknowledged, stamps, done = [], itertools.count(round(1000 * time.time()) - 10**6), threading.Event()

    def flood(device):
        with suppress(httpx.TransportError), httpx.Client(trust_env=False) as http:
            for stamp in itertools.takewhile(lambda _: not done.is_set(), itertools.islice(stamps, 5000)):
                if replace(server, http=http).send(scan, device=device, t=stamp, l="x" * (stamp % 2))["success"]:
                    acknowledged.append(stamp)

    threads = [threading.Thread(target=flood, args=[f"d{number}"]) for number in range(8)]
    for thread in threads:
        thread.start()
    try:
        wait_for(lambda: len(acknowledged) > 300)
        yield acknowledged
    finally:
        done.set()
        for thread in threads:
            thread.join()


def answer_times(server, device):
    return [answer["time"] for answer in server.get("/api/history", family=server.family, device=device)["answers"]]


def test_kill_9_loses_no_acknowledged_scan_or_answer_and_ends_training(tmp_path, rooms):
    with serving(tmp_path, *WITH_MODEL) as server, flooding(server, scans_in(rooms, "R1")[0]) as acknowledged:
        trainers = wait_for(server.trainers)
        server.process.kill()
    with suppress(psutil.NoSuchProcess):
        wait_for(lambda: trainers[0].status() == psutil.STATUS_ZOMBIE, 30)
    with serving(tmp_path) as server:
        assert {stamp for stamp in acknowledged if stamp % 2} <= {scan["t"] for scan in server.scans()}
        assert set(acknowledged) <= {stamp for number in range(8) for stamp in answer_times(server, f"d{number}")}


def test_a_backup_under_load_is_private_and_serves(tmp_path, rooms, cwtloc, refused):
    folder, copy, scan = tmp_path / "server", tmp_path / "backups" / "monday", scans_in(rooms, "R1")[0]
    with serving(folder, *WITH_MODEL) as server, flooding(server, scan) as acknowledged:
        server.add_plan()
        before = list(acknowledged)
        cwtloc("backup", "--dir", folder, copy)
    assert {path.stat().st_mode & 0o077 for path in (copy, *copy.rglob("*"))} == {0}
    assert "already there" in refused("backup", "--dir", folder, copy)
    assert "no server's database" in refused("backup", "--dir", tmp_path / "nowhere", tmp_path / "other")
    with serving(copy) as restored:
        assert restored.address.rpartition("/")[2] == server.address.rpartition("/")[2]
        assert {stamp for stamp in before if stamp % 2} <= {each["t"] for each in restored.scans()}
        assert (restored.room(scan), len(restored.survey()["plans"]), bool(answer_times(restored, "d0"))) == (
            "R1",
            1,
            True,
        )


def test_restoring_over_a_crashed_server_keeps_its_addresses_and_sets_its_data_aside(tmp_path, cwtloc, refused):
    folder, copy, flat = tmp_path / "server", tmp_path / "monday", Flat()
    with serving(folder) as server:
        server.teach(flat, "den", "hall", each=5)
        server.trained()
        cwtloc("backup", "--dir", folder, copy)
        saved = server.scans()
        server.teach(flat, "loft", each=5)
        assert "Another server" in refused("restore", copy, "--dir", folder)
        server.process.kill()
    cwtloc("address", "--dir", folder, "--new", "owner")
    secret = (folder / "secret").read_text()
    assert "not a backup" in refused("restore", tmp_path, "--dir", folder)
    shutil.copytree(copy, broken := tmp_path / "broken", ignore=shutil.ignore_patterns("*.onnx"))
    assert "lacks its model" in refused("restore", broken, "--dir", folder)
    assert "replaced-" in cwtloc("restore", copy, "--dir", folder).out
    cwtloc("restore", copy, "--dir", tmp_path / "new")
    for each in (folder, tmp_path / "new"):
        with serving(each) as server:
            assert (server.scans(), server.room(flat.scan("den"))) == (saved, "den")
    assert (folder / "secret").read_text() == secret
    assert query(next(folder.glob("replaced-*")), "SELECT count(*) FROM scans") == [(15,)]


def track(server, rooms, device, count=150):
    for number, scan in zip(range(count), itertools.cycle(scans_in(rooms, "R1")), strict=False):
        assert server.send(scan | {f"{device}s-hotspot": -40 - number % 50}, device=device)["success"]


def test_erasing_leaves_no_trace_while_the_page_polls(tmp_path, rooms):
    (dump := tmp_path / "old.jsons").write_text(
        json.dumps({"f": "home", "d": "zelda", "t": 1.7e12, "s": {"wifi": SCAN}})
    )
    with serving(folder := tmp_path / "server", *WITH_MODEL, "--import", dump) as server:
        assert server.survey()["people"] == ["zelda"]
        server.send(scans_in(rooms, "R5")[0], device="zelda", l="attic")
        track(server, rooms, "zelda")
        track(server, rooms, "other")
        server.post("/app/check", device="zelda", room="r5")
        server.send(scans_in(rooms, "R1")[3], device="zelda")
        assert server.post("/app/learn-misses")["scans"] == 1
        assert "152 answers" in server.post("/app/erase?ask=true", device="zelda")["message"]
        assert holds(folder, "zelda")
        with flooding(server, SCAN):
            assert "erased" in server.post("/app/erase", device="Zelda")["message"]
            assert not holds(folder, "zelda")
        assert "zelda" not in json.dumps([server.survey(), server.live(), server.scans()])
        assert [scan["l"] for scan in server.scans()[:2]] == ["attic", "r5"]
        assert len(answer_times(server, "other")) == 150
    dump.write_text(dump.read_text() + "\n")
    with serving(folder, "--import", dump):
        assert not holds(folder, "zelda")


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_full_disk_stops_storing_and_erasing_but_not_locating(tmp_path, rooms):
    scan = scans_in(rooms, "R5")[0]
    with serving(tmp_path, *WITH_MODEL) as server:
        assert server.send(SCAN, l="before")["success"]
        for device in ("zelda", "other"):
            track(server, rooms, device, 20)
        server.process.rlimit(resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))
        reply = server.send(SCAN, l="during")
        assert (reply["success"], "disk" in reply["message"]) == (False, True)
        reply = server.post("/api/locate", device="new", wifi=scan)
        assert (reply["room"], "disk" in reply["message"]) == ("R5", True)
        assert server.get("/api/v1/location_basic/home/new")["data"]["loc"] == "R5"
        assert "free space" in server.live()["problems"][0]
        assert "free space" in server.post("/app/erase", device="zelda")["message"]
        server.process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert server.post("/app/erase", device="zelda")["success"]
        assert server.send(SCAN, l="after")["success"]
        assert [scan["l"] for scan in server.scans()] == ["before", "after"]
        assert (len(answer_times(server, "other")), holds(tmp_path, "zelda")) == (20, False)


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
        wait_for(lambda: server.survey()["people"] == ["surveyor"] and not holds(tmp_path, "telltale"))
        assert (location(), [scan["d"] for scan in server.scans()]) == (None, ["surveyor"])
        assert query(tmp_path, "SELECT * FROM answers", "history.sqlite") == []


def test_samples_are_bounded_and_keep_the_rare_rooms(tmp_path):
    def arrival(number, area):
        sample = history.Sample("home", 1, area, number, 1e10, "x" * 3000)
        return RowWrite(history.add_arrivals, history.Arrival(history.DeviceRow(1, "home", "phone"), None, sample))

    async def write():
        areas = ["attic"] * 5 + [f"room {number % 8}" for number in range(3000)]
        await asyncio.gather(*(storage.history.queue(arrival(*each)) for each in enumerate(areas)))
        await storage.history.write(history.trim_samples)

    with closing(storage := Storage(tmp_path)):
        asyncio.run(write())
    counts = dict(query(tmp_path, "SELECT area, count(*) FROM samples GROUP BY area", "history.sqlite"))
    assert (counts["attic"], len(counts)) == (5, 9)
    assert 0.9 < 3000 * sum(counts.values()) / history.SAMPLE_BYTES <= 1


def test_writes_keep_their_order_a_bad_one_fails_alone_and_stays_add_up(tmp_path):
    def arrival(second, device=1):
        names = json.dumps(["den" if second % 100 < 60 else "hall", None, None])
        answer = history.AnswerRow(device, 1000 * second, names, None, None, None, 90)
        return RowWrite(history.add_arrivals, history.Arrival(history.DeviceRow(1, "home", "phone", 0, second), answer))

    async def write(*works):
        return await asyncio.gather(*map(storage.history.queue, works), return_exceptions=True)

    with closing(storage := Storage(tmp_path)):
        assert asyncio.run(write(*map(arrival, range(5000)))) == [None] * 5000
        outcomes = asyncio.run(write(arrival(5500), arrival(5501, object()), arrival(5502)))
        assert [outcome is None for outcome in outcomes] == [True, False, True]
        stays = storage.history.read_now(history.stays, 1, 4_900_000, 300_000)
        assert [(each["location"], each["from_ms"] / 1000, each["to_ms"] / 1000) for each in stays] == [
            ("den", 4900, 4960),
            ("hall", 4960, 4999),
            ("den", 5500, 5502),
        ]


def test_imports_add_nothing_twice_and_exports_read_back(tmp_path):
    with serving(tmp_path / "first") as server:
        server.teach(Flat(), "den", "hall", each=5)
        server.post("/api/learn", device="d", wifi=SCAN, room="=cmd", x=1, y=2, floor="1")
        saved = server.get("/api/v1/data/home")
        (tmp_path / "survey.csv").write_bytes(server.http.get("/app/survey.csv?family=home").content)
        server.post("/app/exclude", access_point=address(0).upper().replace(":", "-"))
        assert address(0) not in server.http.get("/app/survey.csv?family=home").text
    (tmp_path / "saved.json").write_text(json.dumps(saved, indent=1))
    (dump := tmp_path / "dump.jsons").write_text("\n".join(map(json.dumps, saved["data"])))
    for folder in ("first", "second"):
        with serving(tmp_path / folder, "--import", tmp_path / "saved.json", "--import", dump) as server:
            assert server.get("/api/v1/data/home") == saved
            assert server.post("/app/delete-period", device="d", from_ms=0, to_ms=2**62)["scans"] == 1
    (newer := tmp_path / "newer.jsons").write_text(
        f"{dump.read_text()}\n{json.dumps(saved['data'][0] | {'t': 1.7e12})}"
    )
    with serving(tmp_path / "second", "--import", newer) as server:
        assert [scan["l"] for scan in server.scans()] == ["den"] * 5 + ["hall"] * 5 + ["den"]
    assert ",'=cmd," in (tmp_path / "survey.csv").read_text()
    table, lines = (read_survey([tmp_path / name]) for name in ("survey.csv", "dump.jsons"))
    np.testing.assert_array_equal(table.readings(lines.access_points), lines.rssi)
    pd.testing.assert_frame_equal(table.labels, lines.labels, check_like=True)


def test_an_sql_dump_is_named_for_what_it_is(tmp_path, refused):
    (dump := tmp_path / "find3.sql").write_text(
        "PRAGMA foreign_keys=OFF;\nINSERT INTO \"keystore\" VALUES('a','{\"b\":1}');\n"
    )
    for command in (["inspect"], ["serve", "--dir", tmp_path / "server", "--port", "0", "--import"]):
        assert "SQL dump" in (message := refused(*command, dump))
        assert "delete" not in message


def test_a_folder_of_version_1_opens_whole(tmp_path, rooms):
    shutil.copyfile(FIXTURES / "server-v1.sqlite", tmp_path / "cwtloc.sqlite")
    (tmp_path / "models").mkdir()
    shutil.copyfile(MODEL, tmp_path / "models" / f"{hashlib.sha256(b'simulated').hexdigest()[:24]}.onnx")
    (tmp_path / "secret").write_text(f"{'ab' * 12}\n")
    ((image, width_m, left_m),) = query(tmp_path, "SELECT image, width_m, left_m FROM plans")
    old = query(tmp_path, "SELECT time_ms, room, sensors FROM scans ORDER BY id")
    with serving(tmp_path, "--history-days", "1e5") as server:
        server.family, survey = "simulated", replace(server, family="simulated").survey()
        assert server.address.endswith("ab" * 12)
        assert [(scan["t"], scan["l"], scan["s"], scan["d"]) for scan in server.scans()] == [
            (time_ms, room, json.loads(sensors), "phone") for time_ms, room, sensors in old if room
        ]
        assert query(tmp_path, "SELECT sensors FROM samples", "history.sqlite") == [(old[3][2],)]
        (plan,), (model,) = survey["plans"], [model for model in survey["models"] if model["serving"]]
        assert (plan["width_m"], plan["left_m"], model["imported"]) == (width_m, left_m, True)
        assert server.http.get(f"/app/picture?number={plan['picture']}").content == image
        assert (len(survey["checks"]), survey["excluded"], survey["people"]) == (1, ["hotspot"], ["phone"])
        assert server.room(scans_in(rooms, "R5")[0]) == "R5"
        server.post("/app/erase", device="phone")
        assert not any(b"phone" in path.read_bytes() for path in tmp_path.glob("*.sqlite*"))


def test_a_folder_of_version_2_opens_whole_and_a_newer_one_is_refused(tmp_path, refused):
    with opened_fixture("server-v2", tmp_path) as server:
        survey = server.survey()
        assert ([scan["l"] for scan in server.scans()], len(answer_times(server, "phone"))) == (["r1"] * 2, 5)
        assert [len(survey[name]) for name in ("plans", "checks", "excluded", "models", "edits")] == [1, 1, 1, 1, 3]
        assert server.post("/app/undo", edit=survey["edits"][0]["id"])["success"]
        assert len(server.scans()) == 3
    query(tmp_path, "PRAGMA user_version = 99")
    assert "newer cwtloc" in refused("serve", "--dir", tmp_path, "--port", "0")


def opened_fixture(name, folder):
    """The fixtures leave out their models' files."""
    shutil.copytree(FIXTURES / name, folder, dirs_exist_ok=True)
    (folder / "models").mkdir()
    for (file,) in query(folder, "SELECT file FROM models"):
        shutil.copyfile(MODEL, folder / "models" / file)
    return serving(folder, "--history-days", "1e5")


@pytest.mark.parametrize("name", ["server-v2-edited", "server-v3"])
def test_held_scans_edits_and_models_open_whole(tmp_path, name):
    """`undone.json` has the scans' labels as that version gave them, at first and after each undo."""
    states = json.loads((FIXTURES / name / "undone.json").read_text())

    def labels():
        return [[scan["l"], *map(scan.get("place", {}).get, ("floor", "x"))] for scan in server.scans()]

    with opened_fixture(name, tmp_path) as server:
        survey = server.trained()
        assert [(each["room"], each["scans"]) for each in survey["recordings"] if each["is_held"]] == [("study", 60)]
        assert (labels(), len(survey["models"]) >= 2) == (states[0], True)
        for edit, state in zip(survey["edits"], states[1:], strict=False):
            assert server.post("/app/undo", edit=edit["id"])["success"]
            assert labels() == state


@pytest.mark.parametrize("file", ["cwtloc.sqlite", "history.sqlite"])
def test_a_zeroed_page_is_named_at_start_and_stops_a_backup(tmp_path, refused, file):
    (folder := tmp_path / "server").mkdir()
    Storage(folder).close()
    content = bytearray((folder / file).read_bytes())
    content[3 * 4096 : 4 * 4096] = bytes(4096)
    (folder / file).write_bytes(content)
    assert f"{file} is damaged" in refused("serve", "--dir", folder, "--port", "0")
    assert f"{file} is damaged" in refused("backup", "--dir", folder, tmp_path / "copy")
    assert ((folder / file).read_bytes(), [path.name for path in tmp_path.iterdir()]) == (content, ["server"])


def test_an_empty_database_beside_a_secret_is_not_a_fresh_start(tmp_path, refused):
    for name in ("cwtloc.sqlite", "secret"):
        (tmp_path / name).touch()
    assert "cwtloc.sqlite is empty" in refused("serve", "--dir", tmp_path, "--port", "0")


def test_only_the_storage_has_sql_and_none_that_sqlite_3_34_lacks():
    files = [path for path in (ROOT / "cwtloc" / "server").rglob("*") if path.suffix in (".py", ".sql")]
    texts = {path: path.read_text("utf-8") for path in files}
    assert all(
        "storage" in path.parts for path, text in texts.items() if re.search(r"SELECT |INSERT |\.execute\(", text)
    )
    assert not re.search(
        r"RETURNING|ON CONFLICT DO|DROP COLUMN|->>|MATERIALIZED|\bSTRICT\b|unixepoch", "".join(texts.values())
    )
