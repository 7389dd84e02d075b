"""A real server process on loopback, for tests."""

import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import psutil
from websockets.sync.client import connect

from cwtloc.server.demo import running_server
from tests.helpers import MODEL

WITH_MODEL = ("--model", str(MODEL), "--family", "home")


@dataclass
class Server:
    address: str
    process: psutil.Process
    http: httpx.Client

    def send(self, wifi, path="/data", family="home", device="phone", **fields):
        return self.http.post(path, json={"f": family, "d": device, "s": {"wifi": wifi}, **fields}).json()

    def get(self, path, **parameters):
        return self.http.get(path, params=parameters).json()

    def post(self, path, **body):
        return self.http.post(path, json={"family": "home", **body}).json()

    def socket(self, query="family=home&device=phone", path="/ws", **options):
        return connect(f"{self.address.replace('http', 'ws')}{path}?{query}", proxy=None, **options)

    def training(self, family="home"):
        return self.get("/app/survey", family=family)["training"]


@contextmanager
def serving(folder, *options):
    with (
        running_server(str(folder), *options) as (address, process),
        httpx.Client(base_url=address, trust_env=False, timeout=300) as http,
    ):
        yield Server(address, psutil.Process(process.pid), http)


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result
