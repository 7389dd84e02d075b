import re
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.helpers import MODEL, scans_in
from tests.serving import WITH_MODEL, serving, wait_for

NASTY = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=30_000)


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "server", *WITH_MODEL) as running:
        yield running


@pytest.fixture
def page(server):
    """A phone-sized Chromium. The test fails on any script error or request to another address."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not installed")
    problems = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"]) as browser,
    ):
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda request: request.url.startswith((server.address, "data:")) or problems.append(request.url)
        )
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not problems


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def tap(page, across, down):
    box = page.locator("#plan").bounding_box()
    page.locator("#plan").click(position={"x": across * box["width"], "y": down * box["height"]})


def test_live_answers_and_recording_on_an_uploaded_plan(page, server, rooms, tmp_path, locator):
    scans = scans_in(rooms, "R1")
    server.send(scans[0], device=NASTY)
    page.goto(f"{server.address}/view/location/home/phone")
    expect(page.locator("#devices li")).to_contain_text([f"{NASTY}R1"])
    assert float(page.locator("#plan .radius").get_attribute("r")) == locator.locate(scans[0]).radius_m

    Image.new("RGB", (400, 200), "white").save(tmp_path / "plan.png")
    press(page, "Record")
    page.get_by_text("Add or scale a floor plan").click()
    page.locator("#upload [name=image]").set_input_files(tmp_path / "plan.png")
    page.locator("#upload [name=floor]").fill("2")
    press(page, "Upload")
    expect(page.locator("#plan")).to_have_attribute("viewBox", "0 -10 20 10")
    press(page, "Scale by a known distance")
    page.once("dialog", lambda dialog: dialog.accept("20"))
    tap(page, 0.25, 0.5)
    tap(page, 0.75, 0.5)
    expect(page.locator("#scale [name=width_m]")).to_have_value(re.compile(r"^(39|40)"))

    page.locator("#scans").fill("2")
    tap(page, 0.25, 0.25)
    expect(page.locator("#toast")).to_contain_text("name the room too")
    page.locator("#room").fill("Den")
    tap(page, 0.25, 0.25)
    expect(page.locator("#recording")).to_contain_text("2 scans to go")
    server.send(scans[9], device=NASTY, l="kitchen")  # its own label stands
    for scan in scans[:4]:  # the first repeats the scan from before the tap
        server.send(scan, device=NASTY)
    expect(page.locator("#recording")).to_contain_text("Not recording")
    own, *stored = server.get("/api/v1/data/home")["data"]
    assert (own["l"], "place" in own, stored[0]["l"]) == ("kitchen", False, "den")
    assert [scan["s"]["wifi"] for scan in stored] == scans[1:3]
    assert stored[0]["place"] == pytest.approx({"x": 10, "y": 15, "floor": "2"}, abs=0.5)


def test_the_live_check_and_tending_the_survey(page, server, rooms):
    scans = scans_in(rooms, "R1")
    server.send(scans[0])
    page.goto(server.address)
    press(page, "Check")
    for scan, room, tally in ((scans[1], "R1", "1 of 1"), (scans[2], NASTY, "1 of 2")):
        server.send(scan)
        page.locator("#room").fill(room)
        press(page, "I am in this room")
        expect(page.locator("#tally")).to_contain_text(tally)
    press(page, "Learn from the misses")
    press(page, "Survey")
    expect(page.locator("#room-list")).to_contain_text(f"{NASTY}1 scan, 1 visit. Needs 19 more scans")
    expect(page.locator("#estimate")).to_contain_text("of rooms right")

    page.on("dialog", lambda dialog: dialog.accept("Hall"))
    press(page, "Rename")
    expect(page.locator("#room-list")).to_contain_text("hall")
    for name, start in (("Download the survey", b"scan,time"), ("Download the model", MODEL.read_bytes())):
        with page.expect_download() as download:
            page.get_by_text(name).click()
        assert download.value.path().read_bytes().startswith(start)

    strongest = max(scans[0], key=scans[0].get)
    for scan in (scans * 5)[:200]:
        server.send({name: dbm for name, dbm in scan.items() if name != strongest})
    expect(page.locator("#access-point-list")).to_contain_text(f"{strongest}Has gone. Survey again: R1")
    press(page, "Exclude")
    expect(page.locator("#access-point-list")).to_contain_text("Excluded from training")

    press(page, "Delete")
    wait_for(lambda: not server.get("/api/v1/data/home")["data"], 30)
    press(page, "Forget")
    wait_for(lambda: not server.get("/api/v1/devices/home")["devices"], 30)
    press(page, "Train now")
    expect(page.locator("#training-error")).to_contain_text("no labelled scans")


def test_a_plan_must_be_a_picture(server):
    reply = server.http.put("/app/plan?family=home&width_m=5", content="<svg onload='alert(1)'/>")
    assert "not a PNG" in reply.json()["message"]
