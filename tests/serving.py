"""A real server process on loopback, for tests."""

import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

from cwtloc.server.demo import running_server
from cwtloc.server.storage.addresses import Addresses
from tests.flat import picture
from tests.helpers import MODEL

WITH_MODEL = ("--model", str(MODEL), "--family", "home")


@dataclass
class Server:
    address: str
    process: psutil.Process
    http: httpx.Client
    folder: Path
    family: str = "home"

    def send(self, wifi, path="/data", family=None, device="phone", **fields):
        body = {"f": family or self.family, "d": device, "s": {"wifi": wifi}, **fields}
        return self.http.post(self.address + path, json=body).json()

    def get(self, path, **parameters):
        return self.http.get(self.address + path, params=parameters).json()

    def post(self, path, **body):
        return self.http.post(self.address + path, json={"family": self.family, **body}).json()

    def socket(self, query="family=home&device=phone", path="/ws", **options):
        return connect(f"{self.address.replace('http', 'ws')}{path}?{query}", proxy=None, **options)

    def at(self, role):
        return replace(self, address=Addresses(self.folder).url(role))

    def teach(self, flat, *rooms, each=20, label=None, **fields):
        for room in rooms:
            for _ in range(each):
                assert self.send(flat.scan(room), l=label or room, **fields)["success"]

    def room(self, scan):
        return self.post("/api/locate?smooth=false", device="asker", wifi=scan)["room"]

    def survey(self):
        return self.get("/app/survey", family=self.family)

    def live(self):
        return self.get("/app/live", family=self.family)

    def scans(self):
        return self.get(f"/api/v1/data/{self.family}")["data"]

    def trained(self):
        """Waits until every change to the survey has been dealt with."""
        wait_for(lambda: not query(self.folder, "SELECT 1 FROM families WHERE trained_revision < revision"))
        return self.survey()

    def add_plan(self, content=None, **parameters):
        parameters = {"family": self.family, "width_m": 15, **parameters}
        return self.http.put(f"{self.address}/app/plan", params=parameters, content=content or picture()).json()

    def trainers(self):
        return [child for child in self.process.children() if "spawn_main" in " ".join(child.cmdline())]


@contextmanager
def serving(folder, *options, setup="pass"):
    """`setup` is Python that runs in the server first, to shorten its waits."""
    program = ("-c", f"import cwtloc.cli.serve, cwtloc.cli.main; {setup}; cwtloc.cli.main.main()")
    with (
        running_server(str(folder), *map(str, options), program=program) as (address, process),
        httpx.Client(base_url=address, trust_env=False, timeout=300) as http,
    ):
        yield Server(address, psutil.Process(process.pid), http, Path(folder))


def query(folder, statement, file="cwtloc.sqlite"):
    with closing(sqlite3.connect(folder / file)) as connection:
        return connection.execute(statement).fetchall()


def holds(folder, text):
    """By another process, since closing a database's file in the server's own would drop its locks."""
    return subprocess.run(["grep", "-rqsF", "--", text, folder], check=False).returncode == 0


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
