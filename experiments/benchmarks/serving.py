"""The server under a steady load on loopback: 500 simulated scans a second from 200 devices."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil

from cwtloc.server.demo import heard, running_server
from cwtloc.survey import simulated
from experiments.benchmarks.measuring import Result, run_cwtloc

DEVICES, SCANS_PER_SECOND, SHORT_S = 200, 500, 10


async def load(address: str, scans: list[dict[str, float]], seconds: int) -> tuple[np.ndarray, float]:
    """Each scan's latency, counted from when it was due so that a stall cannot hide; and the rate."""
    url, total = urlsplit(address), seconds * SCANS_PER_SECOND
    connections = [await asyncio.open_connection(url.hostname, url.port) for _ in range(DEVICES)]
    latencies, start = np.empty(total), time.perf_counter() + 0.1

    async def device(number: int) -> None:
        reader, writer = connections[number]
        for turn in range(number, total, DEVICES):
            due = start + turn / SCANS_PER_SECOND
            await asyncio.sleep(due - time.perf_counter())
            body = json.dumps({"f": "simulated", "d": f"d{number}", "s": {"wifi": scans[turn % len(scans)]}})
            writer.write(
                f"POST {url.path}/data HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if b'"success":true' not in (reply := await reader.readuntil(b"}")):
                raise RuntimeError(reply.decode())
            latencies[turn] = time.perf_counter() - due
        writer.close()

    await asyncio.wait_for(asyncio.gather(*map(device, range(DEVICES))), 3 * seconds)
    return latencies, total / (time.perf_counter() - start)


def run(folder: Path) -> Iterator[Result]:
    site, survey = simulated.Site(), simulated.simulate()
    survey.labels.join(pd.DataFrame(survey.rssi, columns=survey.access_points)).to_csv(folder / "s.csv", index=False)
    run_cwtloc("fit", folder / "s.csv", "-o", folder / "m.onnx", "--quick")
    scans = [heard(site, rssi) for rssi in survey.rssi]
    options = ("--model", str(folder / "m.onnx"), "--family", "simulated")
    with running_server(str(folder / "server"), *options) as (address, process):
        server, memory = psutil.Process(process.pid), []
        for seconds in (SHORT_S, 10 * SHORT_S):
            latencies, rate = asyncio.run(load(address, scans, seconds))
            memory.append(server.memory_info().rss / 1e6)
            detail = f"{rate:.0f} scans/s; median {1e3 * np.median(latencies):.1f} ms"
            yield Result(
                f"99th percentile over {seconds} s", 1e3 * np.percentile(latencies, 99), "ms", most=100, detail=detail
            )
        detail = f"{memory[0]:.0f} MB to {memory[1]:.0f} MB"
        yield Result("memory after a run ten times as long", memory[1] / memory[0], "×", most=1.1, detail=detail)
    with closing(sqlite3.connect(folder / "server" / "cwtloc.sqlite")) as connection:
        stored = connection.execute("SELECT count(*) FROM scans").fetchone()[0]
        located = connection.execute("SELECT count(*) FROM devices WHERE answer ->> 'status' = 'ok'").fetchone()[0]
    sent = 11 * SHORT_S * SCANS_PER_SECOND
    yield Result("scans stored", 100 * stored / sent, "%", least=100, detail=f"{located} of {DEVICES} devices located")
