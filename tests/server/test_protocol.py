import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from cwtloc.server import settings
from tests.helpers import heard, scans_in
from tests.serving import WITH_MODEL, serving

pytestmark = pytest.mark.xdist_group("protocol")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), *WITH_MODEL, "--open-data") as running:
        yield running


@pytest.fixture
def scan(rooms):
    return scans_in(rooms, "R1")[0]


def test_a_retry_is_taken_once(server):
    scan, stamp = {"aa:bb:cc:dd:ee:01": -50}, round(1000 * time.time())
    with server.socket("family=retried&device=phone") as frames:
        for time_ms in (stamp, stamp, stamp + 1, stamp, stamp + 2):
            assert server.send(scan, family="retried", t=time_ms, l="den")["success"]
        assert [json.loads(frames.recv(10))["time"] - stamp for _ in range(3)] == [0, 1, 2]
    assert [each["t"] - stamp for each in server.get("/api/v1/data/retried")["data"]] == [0, 1, 2]


def test_android(server, scan):
    """An address ending in a slash, names as typed, an empty label, and a socket that says Hello."""
    with server.socket("family=Home&device=Pixel", "//ws", origin="null") as frames:
        frames.send("Hello")
        body = {
            "f": " Home",
            "d": "Pixel",
            "l": "",
            "t": 1700000000123,
            "s": {"wifi": scan, "bluetooth": {}},
            "gps": {},
        }
        reply = server.http.post(f"{server.address}//data", json=body)
        assert reply.json() == {"success": True, "message": "inserted data"}
        frame = json.loads(frames.recv(10))
    sensors = {"t": 1700000000123, "f": "home", "d": "pixel", "s": body["s"], "gps": {}}
    assert (frame["sensors"], frame["time"], frame["location"]) == (sensors, 1700000000123, "R1")
    shares = [guess["probability"] for guess in frame["guesses"]]
    assert shares == sorted(shares, reverse=True)
    with server.socket("family=home&device=pixel") as frames:
        assert json.loads(frames.recv(10)) | {"event": frame["event"]} == frame
    assert "<title>cwtloc" in server.http.get("/view/location/home/pixel").text
    secret = urlsplit(server.address).path
    assert secret == secret.lower()
    assert "http" not in secret


def test_esp(server, scan):
    """No secret, upper-case MACs, uptime in seconds, and two CRLFs past the body."""
    body = json.dumps(
        {"d": "esp-1a2b", "f": "home", "t": 42, "s": {"wifi": {mac.upper(): dbm for mac, dbm in scan.items()}}}
    )
    url = urlsplit(server.address)
    with socket.create_connection((url.hostname, url.port), timeout=10) as connection:
        head = f"POST /data HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        connection.sendall(f"{head}\r\n{body}\r\n\r\n".encode())
        assert connection.makefile().readline().strip() == "HTTP/1.1 200 OK"
    data = server.get("/api/v1/location_basic/home/ESP-1A2B")["data"]
    assert (data["loc"], data["gps"]) == ("R1", {"lat": -1, "lon": -1})
    assert data["seen"] < 60


def test_the_command_line_scanner_and_a_family_with_no_model(server, scan):
    """Only the enabled kind, no content type, equal timestamps, and a GPS fix that is no label."""
    body = {
        "f": "new",
        "d": "laptop",
        "l": "Den",
        "t": 1700000000000,
        "s": {"wifi": scan},
        "gps": {"lat": 1.0, "lon": 2.0},
        "x": 1,
    }
    with server.socket("family=new&device=all") as frames:
        for _ in range(2):
            assert server.http.post("/data", content=json.dumps(body)).json()["success"]
        frame = json.loads(frames.recv(10))
    assert frame["guesses"] == [{"location": "?", "probability": 1}]
    stored = {
        "t": 1700000000000,
        "f": "new",
        "d": "laptop",
        "l": "den",
        "s": {"wifi": scan, "bluetooth": {}},
        "gps": {},
    }
    assert frame["sensors"] == stored
    assert server.get("/api/v1/data/new")["data"] == [stored]
    assert server.get("/api/v1/devices/new")["devices"] == ["laptop"]
    assert not server.get("/api/v1/location/new/laptop")["success"]


def test_old_find(server, scan):
    readings = [{"mac": mac, "rssi": dbm} for mac, dbm in scan.items()]
    body = {
        "group": "old",
        "username": "u",
        "location": "hall",
        "timestamp": 1439596533831 * 10**6,
        "wifi-fingerprint": readings,
    }
    assert all(server.http.post(path, json=body).json()["success"] for path in ("/learn", "/track"))
    assert [(each["l"], each["t"]) for each in server.get("/api/v1/data/old")["data"]] == [("hall", 1439596533831)]


def test_classify_is_unsmoothed_and_like_justsave_pushes_nothing(server, rooms):
    with server.socket("family=home&device=walker") as frames:
        for scan in scans_in(rooms, "R1")[:4]:
            server.send(scan, device="walker")
            frames.recv(10)
        analysis = server.send(scans_in(rooms, "R5")[0], "/classify", device="walker")["analysis"]
        server.send(scans_in(rooms, "R5")[1], "/data?justsave=1", device="walker")
        assert server.get("/api/v1/location_basic/home/walker")["data"]["loc"] == "R1"
        server.send({"stranger": -50}, device="walker", t=1234)
        frame = json.loads(frames.recv(10))
    assert (frame["time"], frame["location"]) == (1234, "R1")
    assert (
        analysis["guesses"][0]["location"]
        == analysis["location_names"][analysis["predictions"][0]["locations"][0]]
        == "R5"
    )


def test_a_slash_in_a_familys_name_hides_nothing(tmp_path, scan):
    with serving(tmp_path, *WITH_MODEL[:3], "a/b") as server:
        server.send(scan, family="a/b", device="c/d")
        for path in ("a/b/c/d", "a%2Fb/c%2Fd"):
            assert server.get(f"/api/v1/location_basic/{path}")["data"]["loc"] == "R1"
        assert server.get("/api/v1/devices/a/b")["devices"] == ["c/d"]


def test_queries(server, scan):
    server.send(scan, device="asked")
    assert server.get("/api/v1/location/home/asked")["analysis"]["guesses"][0]["location"] == "R1"
    assert {each["device"]: each for each in server.get("/api/v1/locations/home")["locations"]}["asked"]["prediction"][
        "location"
    ] == "R1"
    groups = {group["location"]: group for group in server.get("/api/v1/by_location/home")["locations"]}
    assert "asked" in [device["device"] for device in groups["R1"]["devices"]]
    assert server.get("/api/v1/by_location/home", num_scanners=500)["locations"] == []
    assert (
        server.http.get("/ping", headers={"origin": "http://dashboard"}).headers["access-control-allow-origin"] == "*"
    )
    assert abs(int(server.http.get("/now").text) / 1000 - time.time()) < 60
    assert "not offered" in server.get("/api/v1/efficacy/home")["message"]
    reply = server.http.get("/api/v1/location/nobody/x")
    assert (reply.status_code, reply.json()["success"]) == (200, False)


def test_the_json_api(server, scan, locator):
    fix, answer = locator.locate(scan), server.post("/api/locate", device="api", wifi=scan)
    assert (answer["room"], answer["x"], answer["radius_m"]) == (fix.room, fix.x, fix.radius_m)
    assert server.get("/api/location", family="home", device="api")["y"] == fix.y
    assert server.post("/api/learn", family="api", device="a", wifi=scan, x=1.5, y=2, floor=-1)["success"]
    assert server.get("/api/v1/data/api")["data"][0]["place"] == {"x": 1.5, "y": 2, "floor": "-1"}
    assert "both x and y" in server.post("/api/learn", device="a", wifi=scan, x=1)["message"]
    assert "gps" in server.post("/api/learn", device="a", wifi=scan, room="r", gps={})["message"]


def test_a_client_generated_from_the_description_works(server, scan, tmp_path, monkeypatch):
    text = server.http.get("/openapi.json").text
    assert urlsplit(server.address).path[1:] not in text
    (tmp_path / "openapi.json").write_text(text)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = "--path", "openapi.json", "--config", "config.json", "--meta", "none", "--fail-on-warning"
    subprocess.run([sys.executable, "-m", "openapi_python_client", "generate", *options], cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    from cwtloc_client import Client, models
    from cwtloc_client.api.cwtloc import history_csv, locate, location
    from cwtloc_client.api.find3 import location_basic, send_scan

    with Client(server.address, httpx_args={"trust_env": False}) as client:
        body = models.ScanToLocate.from_dict({"family": "home", "device": "generated", "wifi": scan})
        assert locate.sync(client=client, body=body).room == "R1"
        body = models.Find3Scan.from_dict({"f": "home", "d": "generated", "s": {"wifi": scan}})
        assert send_scan.sync(client=client, body=body).success
        assert location.sync(client=client, family="home", device="generated").last_room.room == "R1"
        assert location.sync(client=client, family="home", device="nobody").success is False
        assert location_basic.sync("home", "generated", client=client).data.loc == "R1"
        assert location_basic.sync("home", "nobody", client=client).success is False
        assert ",generated,R1," in history_csv.sync(client=client, family="home")


GOOD = {"f": "home", "d": "d", "s": {"wifi": {"a": -50}}}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("{", 400, "not a scan"),
        ("[" * 100_000, 400, "not a scan"),
        (GOOD | {"t": "now"}, 400, "whole number"),
        (GOOD | {"f": 5}, 400, "text"),
        (GOOD | {"s": {"wifi": {"a": "-50"}}}, 400, "number"),
        (GOOD | {"f": " "}, 200, "family is missing"),
        (GOOD | {"t": -1}, 200, "negative"),
        (GOOD | {"s": {"wifi": {}}}, 200, "from 1 to"),
        (GOOD | {"s": {"wifi": {"a": 80}}}, 200, "dBm"),
        (GOOD | {"d": "\ud800"}, 200, "broken Unicode"),
        (GOOD | {"l": "x" * 101}, 200, "100 characters"),
        (GOOD | {"s": {"wifi": dict.fromkeys(map(str, range(1001)), -50)}}, 200, "1,000 readings"),
        (" " * (settings.MAX_BODY_BYTES + 1), 413, "limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals(server, body, status, words):
    reply = server.http.post("/data", content=body if isinstance(body, str) else json.dumps(body))
    assert (reply.status_code, reply.json()["success"]) == (status, False)
    assert words in reply.json()["message"]


def test_only_posting_data_is_open(server):
    bare = server.address.rpartition("/")[0]
    for path in ("/", "/ping", "/data", "/openapi.json", "/static/main.js", "/api/v1/data/home", "/wrong/ping"):
        assert httpx.get(bare + path, trust_env=False).status_code == 404
    assert httpx.post(f"{bare}/classify", json=GOOD, trust_env=False).status_code == 404
    with pytest.raises(InvalidStatus, match="403"):
        replace(server, address=bare).socket()
    with pytest.raises(InvalidStatus, match="400"):
        server.socket("family=home")


def test_scans_sent_at_once_each_get_their_own_answer(server, rooms, locator):
    scans = [heard(rooms, row) if row % 7 else {"stranger": -50} for row in range(len(rooms))]
    with ThreadPoolExecutor(24) as pool:
        answers = list(
            pool.map(lambda n: server.post("/api/locate?smooth=false", device=f"crowd{n}", wifi=scans[n]), range(225))
        )
    alone = [locator.locate(scan).x for scan in scans]
    assert [answer["x"] for answer in answers] == pytest.approx(alone, abs=1e-3)
    assert [fix.x for fix in locator.locate_each(scans)] == pytest.approx(alone, abs=1e-3)
