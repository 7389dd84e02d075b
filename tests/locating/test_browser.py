"""The manual's JavaScript example, in Chromium, against Python's answers."""

import functools
import http.server
import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cwtloc import Locator, fit
from tests.helpers import ROOT, heard

EXAMPLE = ROOT / "docs" / "browser"
NAMES = ("status", "room", "point", "floor", "building", "x", "y", "confidence", "radius_m")
LOCATE_EACH = """async (cases) => {
  const ort = await import("./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  const { locate } = await import("./locate.js");
  const [session, info] = [await ort.InferenceSession.create("home.onnx"), await (await fetch("home.json")).json()];
  const fixes = [];
  for (const [scan, ages] of cases) fixes.push(await locate(ort, session, info, scan, ages));
  return fixes;
}"""
pytestmark = pytest.mark.xdist_group("page")


@pytest.fixture
def address(tmp_path):
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("run `npm install` in docs/browser")
    for name in ("index.html", "locate.js", "node_modules"):
        (tmp_path / name).symlink_to(EXAMPLE / name)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def walked(survey):
    """With readings' ages, a position for each scan, and one room without coordinates."""
    x = (survey.labels["x"] + np.arange(len(survey)) / 1000).where(survey.labels["room"] != "R5")
    labels = survey.labels.assign(x=x, y=survey.labels["y"].where(x.notna()))
    return replace(survey, labels=labels, heard=replace(survey.heard, ages_s=np.zeros(len(survey.heard.dbm))))


@pytest.mark.parametrize("kind", ["walked", "one room", "first release"])
def test_the_example_gives_pythons_answers(browser, address, cwtloc, rooms, locator, kind):
    one = rooms.take((rooms.labels["room"] == "R1").to_numpy())
    surveys = {"walked": walked(rooms), "one room": replace(one, labels=one.labels[["room"]])}
    (fit(surveys[kind], quick=True) if kind in surveys else locator).save("home.onnx")
    Path("home.json").write_text(cwtloc("describe", "home.onnx", "--json").out)
    scans, strangers = [heard(rooms, row) for row in range(0, len(rooms), 9)], dict.fromkeys("abcdefghijklmnop", -60)
    own = np.array(rooms.access_points)[np.fmax.reduce(rooms.rssi) >= -55]
    cases = [(scan, {}) for scan in [*scans, {}, strangers, strangers | {rooms.access_points[0]: -70}]]
    cases += [({name: dbm for name, dbm in scan.items() if name in own} | strangers, {}) for scan in scans[:5]]
    cases += [({name.upper(): dbm for name, dbm in scans[0].items()} | {rooms.access_points[1].upper(): 100}, {})]
    cases += [(scan, {name: number % 9 for number, name in enumerate(scan)}) for scan in scans[:5]]
    expected = [Locator.load("home.onnx").locate(*case) for case in cases]
    with browser.new_page() as page:
        page.goto(address)
        found = page.evaluate(LOCATE_EACH, cases)
        page.get_by_label("A scan").fill(json.dumps(scans[0]))
        page.get_by_role("button", name="Locate").click()
        assert json.loads(page.wait_for_selector("#answer:not(:empty)").text_content()) == found[0]
    assert {fix.status for fix in expected} == {"ok", "unknown"}
    for fix, answer in zip(expected, found, strict=True):
        assert {name: answer.get(name) for name in NAMES} == pytest.approx(
            {name: getattr(fix, name) for name in NAMES}, abs=2e-3
        )
