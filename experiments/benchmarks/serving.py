"""The server on loopback, with a simulated flat: a steady load, `kill -9`, a week's history, and a new room."""

import asyncio
import json
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from cwtloc.datasets import simulated
from cwtloc.server.demo import FAMILY, heard, running_server
from cwtloc.server.inputs.importing import import_model
from cwtloc.server.live import forgetting
from cwtloc.server.live.state import Live, Sending
from cwtloc.server.settings import Settings
from cwtloc.server.storage.addresses import ROLES, Addresses, Role
from cwtloc.server.storage.folder import Storage
from cwtloc.server.surveying.learning.choosing import open_models
from cwtloc.survey.scan import Scan
from experiments.benchmarks.measuring import Result, run_cwtloc

DEVICES, SCANS_PER_SECOND, SHORT_S = 200, 2000, 10
LOADS = ((1000, SHORT_S), (1500, SHORT_S), (SCANS_PER_SECOND, SHORT_S), (SCANS_PER_SECOND, 10 * SHORT_S))
LABELLED_SCANS = 50_000
WEEK_S, INTERVAL_S = 7 * 86_400, 5
Sent = tuple[str, int, bool]  # a scan's device and time, and whether it is kept as a labelled scan or as an answer
Labelled = tuple[dict[str, float], dict[str, Any]]


async def load(
    address: str, scans: list[Labelled], rate: int, seconds: int, acknowledged: list[Sent], labels: bool = False
) -> np.ndarray:
    """Each scan's latency, counted from when it was due so that a stall cannot hide."""
    url, total = urlsplit(address), seconds * rate
    connections = [await asyncio.open_connection(url.hostname, url.port) for _ in range(DEVICES)]
    sensors = [json.dumps({"wifi": wifi}) for wifi, _ in scans]
    latencies, start, start_ms = np.empty(total), time.perf_counter() + 0.1, round(1000 * time.time())

    async def device(number: int) -> None:
        reader, writer = connections[number]
        label = '"l":"extra",' * (labels and number % 10 == 0)
        with closing(writer):
            for turn in range(number, total, DEVICES):
                due = start + turn / rate
                await asyncio.sleep(due - time.perf_counter())
                own = sensors[(number * 97 + turn // DEVICES) % len(sensors)]
                time_ms = start_ms + 1000 * turn // rate
                body = f'{{"f":"{FAMILY}","d":"d{number}","t":{time_ms},{label}"s":{own}}}'
                writer.write(
                    f"POST {url.path}/data HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
                )
                if b"inserted data" not in (reply := await reader.readuntil(b"}")):
                    raise RuntimeError(reply.decode())
                latencies[turn] = time.perf_counter() - due
                acknowledged.append((f"d{number}", time_ms, bool(label)))

    await asyncio.wait_for(asyncio.gather(*map(device, range(DEVICES))), 3 * seconds)
    return latencies


@contextmanager
def survey_tab(address: str) -> Iterator[None]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        page.goto(f"{address}/?tab=survey")
        page.get_by_text("Recordings").first.wait_for()
        page.wait_for_timeout(1000)  # the browser shares the cores, and is still starting
        yield


def _under_load(folder: Path, model: tuple[str, ...], scans: list[Labelled]) -> Iterator[Result]:
    with (folder / "survey.jsons").open("w") as dump:
        for number in range(LABELLED_SCANS):
            wifi, place = scans[number % len(scans)]
            line = {
                "f": FAMILY,
                "d": "surveyor",
                "t": 1_700_000_000 + 5 * number,
                "s": {"wifi": wifi},
                "l": place["room"],
            }
            print(json.dumps(line | {"place": {"x": place["x"], "y": place["y"]}}), file=dump)
    acknowledged: list[Sent] = []
    with running_server(str(folder / "busy"), "--import", str(folder / "survey.jsons"), *model) as (address, process):
        server, memory, scanner = psutil.Process(process.pid), [], Addresses(folder / "busy").url("scanner")
        with survey_tab(address), ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
            for rate, seconds in LOADS:
                started = time.perf_counter()
                latencies = thread.submit(asyncio.run, load(scanner, scans, rate, seconds, acknowledged)).result()
                memory.append(server.memory_info().rss / 1e6)
                reached = len(latencies) / (time.perf_counter() - started)
                detail = f"{reached:.0f} scans/s; median {1e3 * np.median(latencies):.0f} ms"
                yield Result(
                    f"99th percentile at {rate:,} scans a second, over {seconds} s",
                    1e3 * np.percentile(latencies, 99),
                    "ms",
                    most=100,
                    detail=detail,
                )
        detail = f"{memory[-2]:.0f} MB to {memory[-1]:.0f} MB"
        yield Result("memory after a run ten times as long", memory[-1] / memory[-2], "×", most=1.1, detail=detail)
        threading.Timer(3, process.kill).start()
        with suppress(OSError, EOFError):
            asyncio.run(load(scanner, scans, SCANS_PER_SECOND, SHORT_S, acknowledged, labels=True))
    with running_server(str(folder / "busy")) as (address, _), httpx.Client(base_url=address, trust_env=False) as http:
        kept = {(scan["d"], scan["t"], True) for scan in http.get(f"/api/v1/data/{FAMILY}").json()["data"]}
        for number in range(DEVICES):
            answers = http.get("/api/history", params={"family": FAMILY, "device": f"d{number}"}).json()["answers"]
            kept |= {(f"d{number}", answer["time"], False) for answer in answers}
    detail = f"of {len(acknowledged):,}, {sum(each[2] for each in acknowledged)} of them labelled scans"
    yield Result(
        "acknowledged answers and scans lost to kill -9", len(set(acknowledged) - kept), "", most=0, detail=detail
    )


def _a_week(folder: Path, model: Path, scans: list[Labelled]) -> Result:
    """Without HTTP, and ten minutes' scans at a time."""
    folder.mkdir()
    storage, start_s = Storage(folder), round(time.time()) - WEEK_S + 600

    def size() -> int:
        return sum(path.stat().st_size for path in folder.glob("*.sqlite*"))

    async def week() -> None:
        open_models(live := Live(Settings(folder), storage))
        for part in np.arange(0, WEEK_S - 600, INTERVAL_S).reshape(-1, 600 // INTERVAL_S).tolist():
            sent = (
                Scan(FAMILY, "phone", start_s + at, {"wifi": scans[at // INTERVAL_S % len(scans)][0]}) for at in part
            )
            await asyncio.gather(*(live.receive(scan, Sending(False)) for scan in sent))
            await forgetting.expire(live, time.time())

    with closing(storage):
        import_model(storage, FAMILY, model)
        asyncio.run(week())
        return Result(
            "a week's history of a phone that scans every 5 s",
            size() / 1e6,
            "MB",
            most=10,
            detail="both databases and their logs",
        )


def _new_rooms(folder: Path, scans: list[Labelled], role: Role) -> Result:
    rooms, waits_s = pd.Series([wifi for wifi, _ in scans]).groupby([place["room"] for _, place in scans]), []
    with running_server(str(folder)) as (address, _), httpx.Client(base_url=address, trust_env=False) as http:
        sender = Addresses(folder).url(role)
        for number, (room, own) in enumerate(rooms):
            for wifi in own.sample(20, random_state=0):
                http.post(f"{sender}/data", json={"f": FAMILY, "d": "phone", "l": room, "s": {"wifi": wifi}})
                time.sleep(0.05)
            started = time.perf_counter()
            while number and time.perf_counter() < started + 30:
                if room.lower() in http.post("/classify", json={"f": FAMILY, "d": "asker", "s": {"wifi": wifi}}).text:
                    break
                time.sleep(0.05)
            waits_s.append(time.perf_counter() - started)
    detail = f"the slowest of {len(waits_s) - 1} rooms, each sent within a second"
    return Result(f"a new room answers, from the {role}'s address", max(waits_s), "s", most=3, detail=detail)


def run(folder: Path) -> Iterator[Result]:
    site, survey = simulated.Site(), simulated.simulate("rooms")
    survey.labels.join(pd.DataFrame(survey.rssi, columns=survey.access_points)).to_csv(folder / "s.csv", index=False)
    run_cwtloc("fit", folder / "s.csv", "-o", folder / "m.onnx", "--quick")
    later = simulated.simulate()
    scans = list(zip((heard(site, rssi) for rssi in later.rssi), later.labels.to_dict("records"), strict=True))
    yield from _under_load(folder, ("--model", str(folder / "m.onnx"), "--family", FAMILY), scans)
    yield from (_new_rooms(folder / role, scans, role) for role in ROLES[:2])
    yield _a_week(folder / "week", folder / "m.onnx", scans)
