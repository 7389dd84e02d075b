"""`record`, `locate` and `send`, with a stand-in scanner."""

import itertools
import json
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cwtloc import read
from cwtloc.errors import UserError
from cwtloc.scanning.fresh import fresh_scans
from cwtloc.scanning.scanner import Reading
from cwtloc.scanning.sending import Sender
from tests.helpers import MODEL, ROOT, scans_in
from tests.serving import WITH_MODEL, serving, wait_for

APS = [f"aa:bb:cc:dd:ee:0{number}" for number in range(5)]


def numbered(number):
    return {name: -40 - (number * (column + 1)) % 50 for column, name in enumerate(APS)}


def lines(path="survey.jsonl"):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


@pytest.fixture
def laptop(computer):
    computer.install("nmcli", "iw")
    return computer


@pytest.fixture(scope="module")
def two_rooms(rooms):
    names = sorted(set(rooms.labels["room"]))
    return {
        name: [{ap: round(dbm) for ap, dbm in scan.items()} for scan in scans_in(rooms, name)] for name in names[:2]
    }


def test_the_readmes_five_minutes(laptop, cwtloc, two_rooms):
    block = re.search(
        r"People who want to locate.*?```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL
    )[1]
    commands = [shlex.split(line, comments=True)[1:] for line in block.splitlines() if line.startswith("cwtloc ")]
    assert [command[0] for command in commands] == ["record", "record", "fit", "locate"]
    for command, scans in zip(commands, two_rooms.values(), strict=False):
        laptop.will_hear(*scans[:-1])
        assert f"Added 20 scans of {command[1]}" in cwtloc(*command).out
    assert "Room right" in cwtloc(*commands[2]).out
    for command, scans in zip(commands, two_rooms.values(), strict=False):
        laptop.will_hear(scans[-1])
        assert re.fullmatch(rf"You are in {command[1]} \(\d+% sure\)\.\n", cwtloc(*commands[3]).out)
    assert json.loads(cwtloc(*commands[3], "--json").out)["room"] == commands[1][1]
    laptop.will_hear({f"0e:ff:00:00:00:0{number}": -60 for number in range(6)})
    assert "knows 0 of the 6 access points" in cwtloc(*commands[3]).out


def test_only_new_scans_count(laptop, cwtloc):
    first, second, third = numbered(1), numbered(2), numbered(3)
    joined_ap_moves, one_forgotten = first | {APS[0]: -77}, dict(list(first.items())[1:])
    laptop.will_hear(numbered(0), numbered(0), first, first, joined_ap_moves, one_forgotten, {}, second, second, third)
    err = cwtloc("record", "living", "room", "--scans", 3, "--at", -1, 2.5, "--floor", 2, "--device", "mine").err
    assert "\r" not in err
    survey = read("survey.jsonl")
    assert survey.readings(APS).tolist() == [list(scan.values()) for scan in (first, second, third)]
    assert survey.labels.drop(columns="time").drop_duplicates().to_dict("records") == [
        {"room": "living room", "device": "mine", "floor": "2", "x": -1, "y": 2.5}
    ]


def test_a_scanner_that_stays_the_same_is_given_up_on(laptop, refused, monkeypatch):
    monkeypatch.setattr("cwtloc.cli.record.PATIENCE_S", 3)
    laptop.will_hear(numbered(0), numbered(1))
    assert "starts no new scan" in refused("record", "hall")
    assert len(lines()) == 1


def test_recording_adds_to_what_is_there(laptop, cwtloc, refused):
    dumped = json.dumps({"f": "f", "d": "d", "l": "attic", "s": {"wifi": numbered(9)}})
    Path("survey.jsonl").write_text(dumped + "\n")
    laptop.will_hear(*map(numbered, range(20)))
    cwtloc("record", "Küche", "--scans", 3)
    with Path("survey.jsonl").open("a") as file:
        file.write('{"time": 17, "ro')  # the battery ran out
    cwtloc("record", "ku\u0308che", "--scans", 1)
    survey = read("survey.jsonl")
    assert survey.labels["room"].tolist() == ["attic"] + ["Küche"] * 4
    assert "Line 5" in survey.notes[0]
    for name, content in (("old.csv", b"room,AP1\n"), ("wide.jsonl", dumped.encode("utf-16")), ("a.json", b"[\n]")):
        Path(name).write_bytes(content)
        assert "record to a new file" in refused("record", "hall", "-o", name)
        assert Path(name).read_bytes() == content


def test_ctrl_c_keeps_every_scan_and_needs_only_the_standard_library(laptop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (laptop.folder / "iw").unlink()
    laptop.will_hear(*map(numbered, range(4)))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    start = "import signal; signal.signal(2, signal.default_int_handler); from cwtloc.cli.main import main; main()"
    with subprocess.Popen(
        [sys.executable, "-S", "-c", start, "record", "hall"], stdout=-1, stderr=-1, text=True
    ) as process:
        wait_for(lambda: process.poll() or (Path("survey.jsonl").exists() and len(read("survey.jsonl")) == 3), 60)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, len(lines())) == (130, 3)
    assert "scans of hall" in out
    assert "Traceback" not in err


def test_watching_waits_out_a_failure_and_skips_an_old_first_scan(computer):
    results = [[Reading(APS[0], -50, age_s=90)], UserError("Asleep."), UserError("Asleep."), [Reading(APS[0], -51)]]

    class Scanner:
        when_stuck = ""

        def scan(self):
            if isinstance(result := results.pop(0), Exception):
                raise result
            return result

    told = []
    assert next(fresh_scans(Scanner(), told.append)).dbm == {APS[0]: -51}
    assert told == ["Asleep."]


def test_watching_prints_a_line_for_each_new_scan(laptop, cwtloc, two_rooms, monkeypatch):
    (_, first), (room, second) = two_rooms.items()
    monkeypatch.setattr("cwtloc.cli.locate.fresh_scans", lambda *given: itertools.islice(fresh_scans(*given), 5))
    laptop.will_hear(first[0], first[0], *second[:4])
    answers = [json.loads(line) for line in cwtloc("locate", MODEL, "--watch", "--json", "--every", 0).out.splitlines()]
    assert [answer["room"] for answer in (answers[0], answers[-1])] == list(two_rooms)
    assert len(answers) == 5
    assert answers[-1]["room"] == room


def test_sending_through_an_outage(laptop, cwtloc, refused, tmp_path, two_rooms):
    (room, scans), folder, told = next(iter(two_rooms.items())), tmp_path / "server", []
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = (*WITH_MODEL, "--port", str(port))
    with serving(folder, *options) as server:
        address, secret = server.address, server.address.rstrip("/").rpartition("/")[2]
        laptop.will_hear(*scans)
        out, err = cwtloc("send", address, "--scans", 2, "--every", 0)
        assert f"You are in {room}" in out
        assert secret not in out + err
        cwtloc("send", address, "--room", "attic", "--scans", 1)
        assert "limit" in refused("send", address, "--family", "x" * 999, "--scans", 1)
        assert "whole address" in refused("send", address.replace(secret, "wrong"), "--scans", 1)
    sender = Sender(address, tmp_path / "state" / "cwtloc", told.append)
    start_ms = round(1000 * time.time()) - 60_000
    for number in range(3):
        assert sender.send({"family": "home", "device": "d", "time": start_ms + number, "wifi": scans[number]}) is None
    assert len(told) == 1
    assert sender.outbox.path.stat().st_mode & 0o077 == 0
    sender.outbox.close()
    with serving(folder, *options) as server:
        assert "Holding" not in cwtloc("send", address, "--scans", 1).err
        answers = {
            name: server.get("/api/history", family="home", device=name)["answers"]
            for name in server.survey()["people"]
        }
        assert [scan["l"] for scan in server.scans()] == ["attic"]
    assert [answer["time"] - start_ms for answer in answers.pop("d")] == [0, 1, 2]
    assert [len(own) for own in answers.values()] == [5]


def test_a_full_outbox_keeps_labelled_scans(tmp_path, monkeypatch):
    monkeypatch.setattr("cwtloc.scanning.outbox.MOST_HELD", 2)
    with closing(Sender("127.0.0.1:1", tmp_path, print).outbox) as outbox:
        assert [outbox.add(scan) for scan in ({"room": "a"}, {}, {}, {}, {})] == [0, 0, 0, 1, 1]
        with outbox.oldest() as (_, oldest):
            assert (len(outbox), oldest) == (3, {"room": "a"})


def test_two_senders_and_lost_replies_store_each_scan_once(tmp_path):
    scans = [
        {"family": "home", "device": "d", "room": "den", "time": 1.8e12 + n, "wifi": numbered(n)} for n in range(60)
    ]
    with serving(tmp_path / "server") as server:

        def catch_up(_):
            sender = Sender(server.address, tmp_path, print)
            with closing(sender.outbox):
                while len(sender.outbox):
                    sender.catch_up()

        with closing(Sender(server.address, tmp_path, print).outbox) as outbox:
            for scan in scans + scans[::7]:  # as if their replies had been lost
                outbox.add(scan)
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(catch_up, range(2)))
        assert [scan["t"] for scan in server.scans()] == [scan["time"] for scan in scans]


def test_held_scans_that_are_refused_block_no_others(tmp_path):
    scan, told = {"family": "home", "device": "d", "room": "den", "wifi": numbered(1)}, []
    with serving(tmp_path / "server", setup="import cwtloc.server.live.state as s; s.MAX_DEVICES = 1") as server:
        sender = Sender(server.address, tmp_path, told.append)
        with closing(sender.outbox):
            sender.send(scan)
            for held in (scan | {"device": "one too many"}, scan | {"wifi": {}}):
                sender.outbox.add(held)
            assert sender.send(scan | {"wifi": numbered(2)})["success"]
            assert (len(server.scans()), len(sender.outbox), sender.is_behind) == (2, 1, False)
    assert "limit" in told[0]


def test_a_slow_scanner_ends_a_room_at_half_the_scans(laptop, cwtloc, monkeypatch):
    monkeypatch.setattr("cwtloc.scanning.fresh.ROOM_S", 0)
    laptop.will_hear(*map(numbered, range(30)))
    assert "Added 10 scans" in cwtloc("record", "hall").out
    assert "Added 12 scans" in cwtloc("record", "den", "--scans", 12).out


def test_only_the_user_can_read_a_survey_and_its_model(laptop, cwtloc, two_rooms):
    for room, scans in two_rooms.items():
        laptop.will_hear(*scans)
        cwtloc("record", room, "--scans", 5)
    cwtloc("fit", "survey.jsonl", "-o", "home.onnx")
    assert [Path(name).stat().st_mode & 0o777 for name in ("survey.jsonl", "home.onnx")] == [0o600] * 2
    Path("home.onnx").chmod(0o640)  # for a service
    cwtloc("fit", "survey.jsonl", "-o", "home.onnx")
    assert Path("home.onnx").stat().st_mode & 0o777 == 0o640


def test_a_phone_is_named_by_its_model(laptop, cwtloc, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "localhost")
    (laptop.folder / "getprop").write_text("#!/bin/sh\necho Pixel 7\n")
    (laptop.folder / "getprop").chmod(0o755)
    laptop.will_hear(numbered(0), numbered(1))
    cwtloc("record", "hall", "--scans", 1)
    assert lines()[0]["device"] == "Pixel 7"


@pytest.mark.parametrize("address", ["ftp://127.0.0.1/x", "http://", "http://127.0.0.1:port/x", "127.0.0.1/a b"])
def test_what_is_no_address(laptop, refused, address):
    assert "not a server's address" in refused("send", address)
