"""`make live`: a simulated survey and a simulated walk, replayed to a real server."""

import argparse
import io
import itertools
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import numpy as np
from paho.mqtt.client import Client
from PIL import Image, ImageDraw

from cwtloc.datasets import simulated
from cwtloc.datasets.simulated import Site
from cwtloc.server import demo_receivers
from cwtloc.server.storage.addresses import Addresses

FAMILY = "simulated"
PIXELS_PER_M, MARGIN_M = 40, 0.5
STEP_M = 0.4
PLACED_S = 30


@contextmanager
def running_server(
    folder: str, *options: str, program: tuple[str, ...] = ("-m", "cwtloc")
) -> Iterator[tuple[str, "subprocess.Popen[str]"]]:
    """Start `cwtloc serve` on loopback. Yields the owner's address and its process."""
    command = [sys.executable, *program, "serve", "--dir", folder, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not any(line.startswith("Serving on") for line in process.stdout or ()):
                raise SystemExit("The server did not start.")
            yield Addresses(Path(folder)).url("owner"), process
        finally:
            process.terminate()


def call(url: str, body: dict[str, Any] | bytes, method: str = "POST") -> Any:
    data = body if isinstance(body, bytes) else json.dumps({"family": FAMILY, **body}).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json"}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
        return json.load(reply)


def heard(site: Site, rssi: np.ndarray) -> dict[str, float]:
    return {name: float(level) for name, level in zip(site.access_points, rssi, strict=True) if not np.isnan(level)}


def upload_plan(address: str, site: Site) -> None:
    left, bottom = site.wall_xs[0] - MARGIN_M, site.wall_ys[0] - MARGIN_M
    width, top = site.wall_xs[-1] + MARGIN_M - left, site.wall_ys[-1] + MARGIN_M

    def pixel(x: float, y: float) -> tuple[float, float]:
        return PIXELS_PER_M * (x - left), PIXELS_PER_M * (top - y)

    image = Image.new("RGB", (round(PIXELS_PER_M * width), round(PIXELS_PER_M * (top - bottom))), "white")
    draw, plan = ImageDraw.Draw(image), site.plan()
    for x0, y0, x1, y1 in plan["walls"]:
        draw.line([pixel(x0, y0), pixel(x1, y1)], "dimgray", 5)
    for room, (x, y) in plan["rooms"].items():
        draw.text(pixel(x, y - 0.7), room.lower(), "dimgray", anchor="mm", font_size=32)
    draw.text(pixel(left + width / 2, -1), "simulated site", "dimgray", anchor="mm", font_size=28)
    content = io.BytesIO()
    image.save(content, "PNG")
    call(f"{address}/app/plan?family={FAMILY}&width_m={width}", content.getvalue(), "PUT")
    call(f"{address}/app/line-up-plan", {"points": [[left, bottom, 0, 0], [left + 1, bottom, 1, 0]]})


def upload_survey(address: str, site: Site) -> None:
    survey = simulated.simulate("rooms")
    for rssi, label in zip(survey.rssi, survey.labels.to_dict("records"), strict=True):
        place = {name: label[name] for name in ("room", "x", "y")}
        call(
            f"{address}/api/learn",
            {"device": "surveyor", "time": round(1000 * label["time"]), "wifi": heard(site, rssi), **place},
        )
    call(f"{address}/app/erase", {"device": "surveyor"})


def walk(site: Site) -> Iterator[np.ndarray]:
    """(2,) metres: through the offices and back, for ever."""
    stops = [((room + 0.5) * simulated.ROOM_WIDTH_M, y) for room in range(simulated.ROOMS) for y in (1.0, 6.0, 1.0)]
    for start, end in itertools.pairwise(itertools.cycle(np.array(stops + stops[-2:0:-1]))):
        yield from np.linspace(start, end, round(float(np.linalg.norm(end - start)) / STEP_M), endpoint=False)


def follow_phone(address: str, site: Site, seconds: int) -> None:
    upload_survey(address, site)
    upload_plan(address, site)
    print("A simulated phone appears on the plan.", flush=True)
    rng = np.random.default_rng(1)
    for position in itertools.islice(walk(site), seconds):
        call(
            f"{address}/api/locate",
            {"device": "simulated phone", "wifi": heard(site, site.scan(position[None], rng)[0])},
        )
        time.sleep(1)


def follow_watch(address: str, site: Site, seconds: int, client: Client) -> None:
    upload_plan(address, site)
    print(
        f"A simulated watch gets its nearest board's room. After {PLACED_S} s the boards are placed, and it gets a dot."
    )
    print("Simulated keys lie in r5: pick them on the Set up tab.", flush=True)
    rng = np.random.default_rng(1)
    for second, position in enumerate(itertools.islice(walk(site), seconds)):
        demo_receivers.report(client, second, position, rng)
        for board, (x, y) in demo_receivers.BOARDS.items() if second == PLACED_S else ():
            with suppress(HTTPError):  # the visitor is recording, or has changed the plan
                call(f"{address}/app/change-receiver", {"receiver": board, "x": x, "y": y})
        time.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=15, help="how long to walk (default: %(default)s)")
    parser.add_argument("--receivers", action="store_true", help="follow a watch with boards; needs mosquitto")
    options, site = parser.parse_args(), Site()
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        url, client = stack.enter_context(demo_receivers.running_broker(folder)) if options.receivers else ("", None)
        extra = ("--mqtt", url, "--receivers", "--family", FAMILY) if client else ()
        address, _ = stack.enter_context(running_server(folder, *extra))
        print(f"Open {address}\nIt runs for {options.minutes:g} minutes. Ctrl-C stops it sooner.")
        seconds = round(60 * options.minutes)
        follow_watch(address, site, seconds, client) if client else follow_phone(address, site, seconds)


if __name__ == "__main__":
    main()
