"""Who may do what, and the limits on connections."""

import configparser
import json
import os
import pty
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from cwtloc.cli.main import build_parser
from cwtloc.server import settings
from cwtloc.server.live.state import Live
from cwtloc.server.storage.addresses import Addresses
from cwtloc.server.storage.folder import Storage
from cwtloc.server.web import app
from cwtloc.server.web.app import create_app
from tests.helpers import code_blocks, scans_in
from tests.serving import serving, wait_for

SCAN = {"a": -50}
pytestmark = pytest.mark.xdist_group("access")


@pytest.fixture(scope="module")
def server(with_model):
    return with_model


def every_route(folder):
    found, storage = set(), Storage(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app.FastAPI, "include_router", lambda _, router: found.update(map(id_of, router.routes)))
        create_app(Live(settings.Settings(folder), storage), Addresses(folder), 0)
    storage.close()
    return found - {None}


def id_of(route):
    return (min(route.methods), re.sub(r"{.*?}", "x", route.path)) if hasattr(route, "methods") else None


def test_each_address_reaches_only_its_own_routes(server, tmp_path):
    routes, anyone = every_route(tmp_path), {"/", "/view/x", "/ping", "/now", "/ws"}
    sending = {"/data", "/learn", "/track", "/classify", "/passive", "/api/learn", "/api/locate"}
    reading = {"/api/location", *(f"/api/v1/{name}/x" for name in ("locations", "by_location", "devices"))}
    reading |= {"/api/v1/location/x/x", "/api/v1/location_basic/x/x", "/app/live", "/app/site", "/app/picture"}
    assert len(routes) > 40
    for role, own in (("scanner", sending), ("viewer", reading)):
        address = server.at(role).address
        assert {
            path for how, path in routes if server.http.request(how, address + path).status_code != 403
        } == anyone | own
    assert "This is a scanner's address" in server.http.get(f"{server.at('scanner').address}/").text


def test_a_scanner_learns_nothing_of_anyones_past(server, rooms):
    scanner = server.at("scanner")
    with scanner.socket("family=home&device=all") as everyone, server.socket("family=home&device=ann") as owner:
        for scan in scans_in(rooms, "R1")[:4]:
            assert scanner.send(scan, device="ann")["success"]
            owner.recv(10)
        with scanner.socket("family=home&device=ann") as hers:
            assert scanner.post("/api/locate", device="ann", wifi=SCAN)["room"] is None
            assert scanner.post("/api/locate", device="ann", wifi=scans_in(rooms, "R5")[0])["room"] == "R5"
            for frames in (everyone, hers):
                with pytest.raises(TimeoutError):
                    frames.recv(0.2)
    assert server.get("/api/location", family="home", device="ann")["room"] == "R1"


def test_a_viewer_gets_answers_without_scans(server, rooms):
    viewer, scan = server.at("viewer"), scans_in(rooms, "R1")[0]
    server.send(scan, device="bob")
    with viewer.socket("family=home&device=bob") as frames:
        replies = [
            json.loads(frames.recv(10)),
            viewer.get("/api/v1/location/home/bob"),
            viewer.get("/api/v1/locations/home"),
            viewer.get("/app/live", family="home"),
        ]
    assert all("R1" in text and next(iter(scan)) not in text for text in map(json.dumps, replies))


def test_an_address_is_replaced_alone_while_the_server_runs(server, cwtloc):
    before = dict(map(str.split, cwtloc("address", "--dir", server.folder).out.splitlines()))
    assert (list(before), before["owner"]) == (["owner", "scanner", "viewer"], server.address)
    with server.at("viewer").socket("family=home&device=nobody") as frames:
        after = dict(map(str.split, cwtloc("address", "--dir", server.folder, "--new", "viewer").out.splitlines()))
        with pytest.raises(ConnectionClosed):
            frames.recv(30)
    assert [role for role in before if before[role] != after[role]] == ["viewer"]
    server.http.post("/app/new-address", json={"role": "scanner"})
    statuses = [server.http.get(f"{url}/ping").status_code for url in (*before.values(), after["viewer"])]
    assert statuses == [200, 404, 404, 200]


def test_addresses_are_private_lasting_and_printed_only_to_a_terminal(tmp_path, refused):
    folder, (ours, theirs) = tmp_path / "server", pty.openpty()
    assert "No server has run" in refused("address", "--dir", folder)

    def start(stdout, *options):
        command = [sys.executable, "-m", "cwtloc", "serve", "--dir", folder, "--port", "0", *options]
        return subprocess.Popen(command, stdout=stdout, stderr=stdout)

    with (tmp_path / "log").open("w") as log, start(log) as process:
        wait_for(lambda: "Only this computer" in (tmp_path / "log").read_text())
        first = Addresses(folder)
        body = {"f": "../../escape", "d": "d", "l": "x", "s": {"wifi": SCAN}}
        assert httpx.post(f"{first.url('scanner')}/data", json=body, trust_env=False).json()["success"]
        assert httpx.post(f"{first.origin}/data", json=body, trust_env=False).status_code == 404
        assert "Another server" in refused("serve", "--dir", folder)
        process.terminate()
    secrets = [line.rpartition("/")[2] for line in first.lines()]
    assert not any(secret in (tmp_path / "log").read_text() for secret in secrets)
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}
    assert {path.name for path in tmp_path.iterdir()} == {"server", "log"}
    with start(theirs, "--new-secret") as process:
        shown = ""
        while "Only this computer" not in shown:
            shown += os.read(ours, 1000).decode()
        process.terminate()
    assert all(line in shown for line in Addresses(folder).lines())
    assert [secret in shown for secret in secrets] == [False, True, True]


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


def test_a_subscriber_that_never_reads_holds_up_nobody(server):
    bulky = {f"{number:0100}": -50 for number in range(900)}  # 100 kB a frame, to fill every buffer
    with server.socket(max_queue=1, close_timeout=0), server.socket() as reader:
        for stamp in range(1, 350):
            assert server.send(bulky, t=stamp)["success"]
            assert json.loads(reader.recv(20))["time"] == stamp


def test_silent_connections_are_closed_and_crowd_out_no_scan(tmp_path):
    few_files = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150))"
    with serving(tmp_path, setup=f"{few_files}; cwtloc.server.web.connections.PATIENCE_S = 2") as server:
        url = urlsplit(server.address)
        head = f"POST {url.path}/data HTTP/1.1\r\nHost: x\r\n"
        with ExitStack() as stack, server.socket() as frames:
            held = []
            for number, text in enumerate(["", head, f"{head}Content-Length: 99\r\n\r\n{{"] * 60):
                held.append(stack.enter_context(socket.create_connection((url.hostname, url.port), timeout=30)))
                held[-1].sendall(text.encode())
                if number % 30 == 0:
                    time.sleep(1.1)  # they are counted once a second, and this server has very few files
                    with httpx.Client(trust_env=False) as http:
                        assert replace(server, http=http).send(SCAN)["success"]
            assert [connection.recv(12) for connection in held[-3:]] == [b"", b"", b"HTTP/1.1 408"]
            server.send(SCAN, t=77)
            wait_for(lambda: json.loads(frames.recv(10))["time"] == 77)


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_listening_on_every_ipv6_address_takes_ipv4_too():
    from cwtloc.server.web.listening import listen

    with listen("::", 0) as listener, socket.create_connection(("127.0.0.1", listener.getsockname()[1]), 5) as client:
        assert client.getpeername()[0] == "127.0.0.1"


def test_the_manuals_systemd_unit_starts_a_real_command():
    unit = configparser.ConfigParser()
    unit.read_string(code_blocks("installing.md", "ini")[0])
    options = build_parser().parse_args(unit["Service"]["ExecStart"].split()[1:])
    assert (options.command, str(options.dir)) == ("serve", f"/var/lib/{unit['Service']['StateDirectory']}")
