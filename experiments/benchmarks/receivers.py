"""The processor time that many devices and receivers take, through a real mosquitto. The boards are simulated."""

import io
import json
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image

from cwtloc.server.demo import FAMILY, call, running_server
from cwtloc.server.demo_receivers import BOARDS, REPORT_S, running_broker
from experiments.benchmarks.measuring import Result

DEVICES, RECEIVERS, SIDE_M = 50, 20, 25
WARM_UP_S, MEASURED_S = 20, 30


def run(folder: Path) -> Iterator[Result]:
    rng, names = np.random.default_rng(0), [*BOARDS, *(f"board{number}" for number in range(RECEIVERS - len(BOARDS)))]
    boards, devices = (rng.uniform(1, SIDE_M - 1, (count, 2)) for count in (RECEIVERS, DEVICES))
    Image.new("1", (10, 10)).save(picture := io.BytesIO(), "PNG")
    with (
        running_broker(str(folder)) as (url, client),
        running_server(str(folder / "server"), "--mqtt", url, "--receivers", "--family", FAMILY) as (address, process),
    ):
        for device in range(DEVICES):
            client.publish(f"espresense/settings/d{device}/config", "{}", qos=1, retain=True)
        server, started = psutil.Process(process.pid), time.monotonic()
        for second in range(WARM_UP_S + MEASURED_S):
            if second == REPORT_S + 3:
                call(f"{address}/app/plan?family={FAMILY}&width_m={SIDE_M}", picture.getvalue(), "PUT")
                for name, (x, y) in zip(names, boards.tolist(), strict=True):
                    call(f"{address}/app/change-receiver", {"receiver": name, "x": x, "y": y})
            if second == WARM_UP_S:
                used_s = sum(server.cpu_times()[:2])
            devices = (devices + rng.normal(0, 0.3, devices.shape)).clip(0, SIDE_M)
            dbm = (
                -58
                - 18 * np.log10(1 + np.linalg.norm(devices[:, None] - boards, axis=2))
                + rng.normal(0, 2, (DEVICES, RECEIVERS))
            )
            due = [
                (device, board) for device, board in np.ndindex(dbm.shape) if (second + device + board) % REPORT_S == 0
            ]
            for number, (device, board) in enumerate(due):  # evenly through the second
                time.sleep(max(0, started + second + number / len(due) - time.monotonic()))
                client.publish(
                    f"espresense/devices/d{device}/{names[board]}", json.dumps({"rssi": dbm[device, board].round(2)})
                )
        share = (sum(server.cpu_times()[:2]) - used_s) / MEASURED_S
        placed = sum(
            bool(each["position"]) for each in httpx.get(f"{address}/app/live", trust_env=False).json()["devices"]
        )
    detail = f"{len(due)} reports a second; {placed} devices have a position"
    yield Result(f"{DEVICES} devices and {RECEIVERS} receivers", share, "of a core", most=0.1, detail=detail)
