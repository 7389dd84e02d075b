"""The page in a browser, with a simulated flat. Set CWTLOC_SCREENS to a folder to keep a picture of each screen."""

import os
import re
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.flat import BOARDS, HEIGHT_M, QUICK_RECEIVERS, ROOMS, WIDTH_M, Flat, heard_by_boards, picture
from tests.serving import serving, wait_for

NASTY = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
expect.set_options(timeout=30_000)
needs_chromium = pytest.mark.skipif(
    os.environ.get("CWTLOC_BROWSER") == "firefox", reason="uses Chromium's own protocol"
)
pytestmark = pytest.mark.xdist_group("page")


@contextmanager
def opened(browser, server, query="", **options):
    """The test fails on any script error, broken policy or request to another address."""
    problems = []
    with browser.new_context(**options) as context:
        page, origin = context.new_page(), server.address.rpartition("/")[0]
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith((origin, "data:")) or problems.append(request.url))
        page.goto(f"{server.address}/?{query}")
        yield page
    assert not problems


def sees(page, text, screen=None):
    expect(page.locator("body")).to_contain_text(text)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if screen and (folder := os.environ.get("CWTLOC_SCREENS")):
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(folder, f"{screen}.png"), full_page=True)


def press(page, name):
    within = page.locator("dialog[open]") if page.locator("dialog[open]").count() else page
    within.get_by_role("button", name=name, exact=True).or_(
        within.get_by_role("link", name=name, exact=True)
    ).first.click()


def confirm(page, text, button):
    expect(page.locator("dialog[open]")).to_contain_text(text)
    press(page, button)


def pixel(page, at, margin_m=0):
    """Where a point of the flat is on the screen."""
    box = page.locator(".plan image").bounding_box()
    across = (at.real + margin_m) / (WIDTH_M + margin_m)
    return box["x"] + across * box["width"], box["y"] + (1 - at.imag / HEIGHT_M) * box["height"]


def tap(page, at, margin_m=0):
    page.locator(".plan > svg").evaluate("svg => svg.scrollIntoView({block: 'start'})")
    page.mouse.click(*pixel(page, at, margin_m))


def choose_picture(page, content):
    page.get_by_label("Picture:").set_input_files({"name": "plan.png", "mimeType": "image/png", "buffer": content})


def test_a_newcomer_with_a_throttled_phone_is_guided_to_a_first_answer(browser, tmp_path):
    flat = Flat()
    with serving(tmp_path) as server, opened(browser, server, **PHONE) as page:
        sees(page, "Waiting for the first scan", "welcome")
        expect(page.get_by_alt_text("QR code of the scanner's address")).to_be_visible()
        scanner = replace(server, address=page.locator(".address code").inner_text())
        assert scanner.address == server.at("scanner").address
        scanner.send(last := flat.scan("hall"))
        sees(page, "Scans are arriving", "first-scan")
        press(page, "Record a room")
        for room in ("den", "kitchen"):
            expect(page.get_by_role("button", name="Start recording")).to_be_disabled()
            page.get_by_label("Room", exact=True).fill(room.title())
            page.keyboard.press("Enter")
            sees(page, f"Ready to record the new room {room} with phone", "ready")
            press(page, "Start recording")
            sees(page, f"Recording {room} with phone: 0 of 20 fresh scans")
            for number in range(20):
                for scan in (last, last, last := flat.scan(room)):
                    scanner.send(scan)
                if number == 3:
                    sees(page, "4 of 20 fresh scans.8 repeated or older scans skipped", "recording")
            sees(page, f"Done. Stored 20 scans of {room} from phone", "recorded")
        server.trained()
        scanner.send(flat.scan("kitchen"))  # all the others may have come before there was a model
        press(page, "See it live")
        expect(page.locator(".room h2")).to_have_text("kitchen")
        sees(page, "Today, since", "live-rooms")
        press(page, "Check")
        press(page, "den")
        press(page, "Check here")
        sees(page, "Stay in den until phone sends a fresh scan")
        scanner.send(flat.scan(ROOMS["kitchen"]))
        sees(page, "0 of 1 check right", "check")
        press(page, "Remove")
        press(page, "Undo")
        press(page, "Learn from 1 missed scan")
        sees(page, "It touched 1 scan.")
        assert [scan["l"] for scan in server.scans()] == ["den"] * 20 + ["kitchen"] * 20 + ["den"]


def test_a_plan_is_added_walked_rescaled_replaced_and_lined_up(browser, shared):
    flat, server = Flat(), replace(shared, family="plans")
    server.send(flat.scan("den"))

    def positions():
        return [complex(scan["place"]["x"], scan["place"]["y"]) for scan in server.scans()]

    def first_dot():
        box, numbers = page.locator(".plan > svg").bounding_box(), page.locator(".points").get_attribute("d")
        x, y = map(float, re.match(r"M([^,]+),([^h]+)", numbers).groups())
        return pytest.approx((box["x"] + x, box["y"] + y), abs=2)

    with opened(browser, server, "family=plans&tab=setup", **PHONE) as page:
        press(page, "Add a plan…")
        choose_picture(page, picture())
        page.get_by_label("width in metres").fill("7,5")
        sees(page, "Add a floor plan", "add-plan")
        press(page, "Add")
        sees(page, "The picture is 7.5 m wide")
        press(page, "Record")
        press(page, "Point")
        tap(page, 1 + 1j)
        expect(page.get_by_role("button", name="Start recording")).to_be_disabled()  # no room yet
        page.get_by_label("Room", exact=True).fill("den")
        press(page, "Start recording")
        sees(page, "0 of 10")
        for _ in range(10):
            server.send(flat.scan(1 + 1j))
        press(page, "Walk")
        page.get_by_label("Room", exact=True).fill("kitchen")
        tap(page, 11 + 9j)
        sees(page, "Ready to record the new room kitchen", "walk-ready")
        press(page, "Start walking")
        sees(page, "0 fresh scans placed")
        for _ in range(3):
            server.send(flat.scan(12 + 9j))
        tap(page, 14 + 9j)
        server.send(flat.scan(14 + 8j))
        sees(page, "3 fresh scans placed, and 1 since the last tap", "walking")
        press(page, "Finish")
        sees(page, "Stored 3 scans of kitchen from phone. Left out 1 scan")
        assert all(5.5 < at.real < 7.05 and at.imag == pytest.approx(4.5, abs=0.05) for at in positions()[10:])

        press(page, "Set up")
        press(page, "Measure")
        page.keyboard.press("Escape")
        press(page, "Measure")
        tap(page, 0.5 + 5j)
        sees(page, "Step 2 of 2", "measure")
        tap(page, 14.5 + 5j)
        page.get_by_label("Distance in metres").fill("14")
        press(page, "Next")
        confirm(page, "It touches 13 scans", "Rescale")
        expect(page.locator("main")).to_contain_text(re.compile(r"The picture is (15|14\.9|15\.1) m wide"))
        assert (positions()[0], pixel(page, 1 + 1j)) == (pytest.approx(1 + 1j, abs=0.1), first_dot())

        before = positions()
        press(page, "Replace…")
        choose_picture(page, picture(margin=250))
        press(page, "Replace")
        sees(page, "This picture is not lined up")
        press(page, "Live")
        page.reload()
        sees(page, "not shown until it is lined up")
        expect(page.locator(".plan image")).to_have_count(0)
        press(page, "Line it up")
        sees(page, "This picture is not lined up", "replaced")
        press(page, "Line up")
        for at in (before[0], before[-1]):
            tap(page, at.real + 1j * at.imag * 4 / 3)  # where its dot lies on the wider picture
            tap(page, at, margin_m=5)
        confirm(page, "keep their coordinates", "Line up")
        wait_for(lambda: server.survey()["plans"][0]["width_m"] == pytest.approx(20, abs=0.5))
        sees(page, f"The picture is {round(server.survey()['plans'][0]['width_m'], 1):g} m wide")
        assert (positions(), pixel(page, 1 + 1j, margin_m=5)) == (before, first_dot())


@pytest.fixture(scope="module")
def house(shared):
    """Two floors that are surveyed with positions."""
    flat, server = Flat(), replace(shared, family="house")
    for floor, rooms in (("1", ROOMS), ("2", ["den"])):
        server.add_plan(floor=floor)
        for room in rooms:
            for step in (-1.5 - 1j, -1.5 + 1j, 0, 1.5 + 1j, 1.5 - 1j) * 4:
                at, name = ROOMS[room] + step, room if floor == "1" else NASTY
                wifi = upstairs(flat, at) if floor == "2" else flat.scan(at)
                server.post("/api/learn", device="tablet", wifi=wifi, room=name, floor=floor, x=at.real, y=at.imag)
    server.trained()
    return server


def upstairs(flat, at=ROOMS["den"]):
    """Through the ceiling, the routers sound as they would 12 m further west."""
    return flat.scan(at - 12)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_every_tab_fits_and_shows_names_as_text(browser, house, screen, scheme):
    flat = Flat()
    for device, room in (("tablet", "study"), ("watch", "study"), (NASTY, "loft")) * 3:
        house.send(flat.scan(ROOMS[room]), device=device)
    with opened(
        browser, house, "family=house", color_scheme=scheme, **(PHONE if screen == "phone" else DESKTOP)
    ) as page:
        expect(page.locator(".plan > svg")).to_be_in_viewport(ratio=1)
        expect(page.locator(".device text")).to_have_count(3)
        tops = [label.bounding_box() for label in page.locator(".device text").all()[1:]]
        assert abs(tops[0]["y"] - tops[1]["y"]) >= 14 or abs(tops[0]["x"] - tops[1]["x"]) >= 40
        sees(page, "1 (3 here)", f"live-{screen}-{scheme}")
        for tab, text in (
            ("Record", "Choose the device"),
            ("Check", "Choose the device"),
            ("Survey", NASTY),
            ("Set up", NASTY),
        ):
            press(page, tab)
            if tab in ("Record", "Check"):
                press(page, "1")
            sees(page, text, f"{tab}-{screen}-{scheme}")
        assert page.locator("img[src=x]").count() == 0


def test_a_viewer_finds_devices_by_room_and_can_change_nothing(browser, house):
    flat = Flat()
    house.send(flat.scan(ROOMS["kitchen"]), device="keys")
    house.post("/api/locate", device="wallet", wifi=flat.scan(ROOMS["den"]), time=1000 * (time.time() - 7200))
    with opened(browser, house.at("viewer"), "family=house&tab=setup", **PHONE) as page:
        sees(page, "Last in den, floor 1, 2 h ago", "viewer")
        expect(page.locator("nav")).to_have_count(0)
        page.get_by_label("Find a device").fill("Key")
        expect(page.locator(".room h2")).to_have_text(["kitchen, floor 1"])
        page.get_by_label("Find a device").fill("den")
        expect(page.locator(".who strong", has_text=re.compile("keys|wallet"))).to_have_text(["wallet"])
    for device in ("keys", "wallet"):
        house.post("/app/erase", device=device)


def test_a_walk_outlasts_a_dropped_link_asks_about_its_span_and_is_pinned(browser, server):
    flat = Flat()
    server.send(flat.scan("den"))
    server.add_plan()
    with opened(browser, server, f"family={server.family}&tab=record&room=den", **PHONE) as page:
        expect(page.locator(".plan > svg")).to_be_in_viewport(ratio=1)
        tap(page, 1 + 1j)
        press(page, "Start walking")
        sees(page, "0 fresh scans placed")
        server.send(flat.scan(2 + 1j))
        page.route("**/app/tap?", lambda route: route.abort(), times=3)
        tap(page, 4 + 1j)
        sees(page, "1 fresh scan placed")
        press(page, "Next room…")
        page.get_by_label("The room that you enter").fill("hall")
        press(page, "Go on")
        sees(page, "Recording hall")
        server.send(flat.scan(9 + 1j))
        tap(page, 14 + 1j)
        sees(page, "1 fresh scan placed")
        press(page, "Finish")
        sees(page, "Was all of that walk in hall?It spans 10 m", "long-walk")
        press(page, "No, discard it")
        wait_for(lambda: [(scan["l"], round(scan["place"]["y"])) for scan in server.scans()] == [("den", 1)])
        press(page, "Set up")
        press(page, "Pin to the map")
        for at in (1 + 1j, 14 + 1j):
            tap(page, at)
        page.get_by_label("Point 1").fill("50.0, 10.0")
        page.get_by_label("Point 2").fill("10.0, 50.00018")
        press(page, "Next")
        sees(page, "Check their latitudes and longitudes", "pin")
        page.get_by_label("Point 2").fill("(50.0 10.00018)")
        press(page, "Next")
        confirm(page, "Pin the plan of", "Pin")
        sees(page, "Take off the map")


def test_the_guide_leads_from_receivers_to_a_dot(browser, tmp_path):
    rng = np.random.default_rng(0)

    def carry_until(text, screen=None):
        def is_shown():
            for board, dbm in heard_by_boards(ROOMS["study"], rng).items():
                server.send({}, "/passive", device=board, s={"bluetooth": {"aa:bb:cc:00:00:01": dbm, NASTY: -90}})
            return text in page.locator("body").inner_text()

        wait_for(is_shown, 60)
        sees(page, text, screen)

    with serving(tmp_path, setup=QUICK_RECEIVERS) as server, opened(browser, server, **PHONE) as page:
        carry_until("or pick one to follow")
        press(page, "Pick one")
        press(page, "Pick a device…")
        carry_until(NASTY, "pick")
        press(page, "Follow bluetooth-aa:bb:cc:00:00:01")
        page.get_by_label("Its name").fill("Keys")
        press(page, "Follow")
        sees(page, "picked here")
        press(page, "Change the room of study_board")
        page.get_by_label("Room", exact=True).fill("Study")
        press(page, "Next")
        confirm(page, "Put the receiver “study_board” in “study”", "Change")
        press(page, "Live")
        carry_until("by the nearest receiver", "nearest")
        expect(page.locator(".room h2")).to_have_text("study")
        server.add_plan()
        press(page, "Place them")
        for count, (board, at) in enumerate(BOARDS.items(), 1):
            press(page, f"Place {board}")
            sees(page, "Tap where the receiver is")
            tap(page, at)
            expect(page.locator(".receiver")).to_have_count(count)
            expect(page.locator("main")).not_to_contain_text("Tap where")
        sees(page, "Another receiver would help most at the +", "receivers")
        press(page, "Live")
        carry_until("by the receivers' positions", "positions")
        expect(page.locator(".device .dot")).to_have_count(1)
        press(page, "Record it")
        sees(page, "Carry a followed device", "record-receivers")


def test_live_follows_a_device_upstairs_and_record_follows_nobody(browser, house):
    flat = Flat()
    house.send(flat.scan(ROOMS["hall"]), device="ann")
    with opened(browser, house, "family=house&follow=ann&device=ann", **DESKTOP) as page:
        pressed = page.get_by_role("group", name="Floor").locator("[aria-pressed=true]")
        expect(pressed).to_contain_text(re.compile("^1"))
        for _ in range(3):
            house.send(upstairs(flat), device="ann")
        expect(pressed).to_contain_text(re.compile("^2"))
        house.send({"stranger": -50}, device="visitor")
        sees(page, "too unlike any recorded place")
        press(page, "Record")
        sees(page, "Choose the floor")
        press(page, "1")
        press(page, "hall")
        page.reload()
        expect(page.get_by_label("Room", exact=True)).to_have_value("hall")
        press(page, "2")
        expect(page.get_by_label("Room", exact=True)).to_have_value("")
        for _ in range(3):
            page.go_back()
        expect(page.locator("nav [aria-current]")).to_have_text("Live")
    for device in ("ann", "visitor"):
        house.post("/app/erase", device=device)


@needs_chromium
def test_the_plan_pinches_pans_and_takes_the_keyboard(browser, house):
    house.send(Flat().scan("den"), device="tablet")
    with opened(browser, house, "family=house&tab=record&device=tablet&floor=1&room=den&mode=point", **PHONE) as page:
        page.locator(".plan > svg").evaluate("svg => svg.scrollIntoView({block: 'start'})")
        touch, image, (x, y) = page.context.new_cdp_session(page), page.locator(".plan image"), pixel(page, 7.5 + 5j)

        def swipe(*moves):
            for kind, fingers in zip(("touchStart", "touchMove", "touchMove", "touchEnd"), (*moves, []), strict=True):
                points = [{"x": x + dx, "y": y, "id": number} for number, dx in enumerate(fingers)]
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
                page.wait_for_timeout(50)

        width = image.bounding_box()["width"]
        swipe([-40, 40], [-60, 60], [-80, 80])
        assert image.bounding_box()["width"] == pytest.approx(2 * width, rel=0.05)
        swipe([0], [30], [60])
        assert pixel(page, 7.5 + 5j)[0] == pytest.approx(x + 60, abs=8)
        sees(page, "Tap the plan where you stand")  # neither was a tap
        press(page, "Show the whole plan")
        page.locator(".plan > svg").focus()
        for key in ("Shift+ArrowRight", "ArrowDown", "Enter", *["Tab"] * 4):
            page.keyboard.press(key)
        expect(page.get_by_role("button", name="Start recording")).to_be_focused()
        page.keyboard.press("Enter")
        sees(page, "That is 6 m from the recorded points of den")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        sees(page, "Recording den, floor 1 with tablet")
        (place,) = [each["recording"]["place"] for each in house.live()["devices"] if each["name"] == "tablet"]
        assert (place["x"], place["y"]) == pytest.approx((7.5 + 60 * 15 / width, 5 - 12 * 15 / width), abs=0.05)
        press(page, "Stop")
        sees(page, "Stopped. Stored 0 of 10 scans")


@needs_chromium
def test_on_a_slow_link_no_row_of_the_last_family_stays(browser, shared):
    flat, first, second = Flat(), replace(shared, family="first"), replace(shared, family="second")
    first.teach(flat, "den", "hall", each=3)
    second.teach(flat, "loft", "hall", each=3)
    with opened(browser, shared, "family=first&tab=survey", **DESKTOP) as page:
        sees(page, "den")
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        slow = {"offline": False, "latency": 700, "downloadThroughput": 50_000, "uploadThroughput": 50_000}
        network.send("Network.emulateNetworkConditions", slow)
        page.get_by_label("Family").select_option("second")
        assert page.get_by_role("button", name="Rename").count() == 0
        press(page, "Rename loft")
        page.get_by_label("New name").fill("hall")
        press(page, "Next")
        confirm(page, "Merge the room “loft” into “hall”. It touches 3 scans.", "Rename")
        sees(page, "It touched 3 scans", "undo")
        page.locator(".toast").get_by_role("button", name="Undo").click()
        sees(page, "Undone")
    assert [[scan["l"] for scan in each.scans()[::3]] for each in (first, second)] == [
        ["den", "hall"],
        ["loft", "hall"],
    ]


def test_a_held_recording_is_moved_and_a_history_erased(browser, shared):
    flat, server = Flat(), replace(shared, family="held")
    server.teach(flat, "den", "study")
    server.trained()
    server.at("scanner").teach(flat, "den", each=150, label="study", device="guest")
    server.trained()
    with opened(browser, server, "family=held&follow=guest", **PHONE) as page:
        press(page, "Review it")
        sees(page, "guest sent 150 scans as study that sound like den", "held")
        press(page, "Move to den")
        sees(page, "170 scans")
        press(page, "Set up")
        press(page, "Erase the history of guest")
        sees(page, "This cannot be undone", "erase")
        press(page, "Erase")
        sees(page, "erased, from the disk too")
        page.wait_for_url(lambda url: "guest" not in url)
        press(page, "Download…")
        with page.expect_download() as download:
            press(page, "Download")
        assert download.value.path().read_text().startswith("time,device,room")
    assert server.survey()["people"] == ["phone"]


def test_a_restart_shows_as_an_outage_and_a_recording_cut_short(browser, tmp_path):
    flat = Flat()
    with serving(tmp_path) as server, opened(browser, server, **PHONE) as page:
        server.send(flat.scan("den"))
        server.post("/app/record", device="phone", room="den", scans=20)
        for _ in range(4):
            server.send(flat.scan("den"))
        sees(page, " s ago")
        server.process.kill()
        sees(page, "The server is not answering", "offline")
        age = page.locator(".who small").inner_text()
        expect(page.locator(".who small")).not_to_have_text(age)
        with serving(tmp_path, "--port", urlsplit(server.address).port):
            press(page, "Record")
            sees(page, "The server restarted, which cut it short. Stored 4 of 20 scans of den", "interrupted")
            expect(page.get_by_role("alert")).to_have_text("")


def test_floors_are_named_late_and_slips_are_mended(browser, server):
    flat = Flat()
    server.teach(flat, "den", "hall", each=2)
    server.post("/api/learn", device="phone", wifi=flat.scan("loft"), room="loft", floor="upstair")

    def floors():
        return {scan["l"]: scan.get("place", {}).get("floor") for scan in server.scans()}

    with opened(browser, server, f"family={server.family}&tab=record&floor=", **PHONE) as page:
        press(page, "Name it…")
        press(page, "Next")
        expect(page.get_by_role("dialog")).to_contain_text("That is its name already")
        page.get_by_label("Floor, if").fill("ground")
        press(page, "Next")
        confirm(page, "Rename the unnamed floor to floor ground. It touches 4 scans.", "Rename")
        sees(page, "Done: Rename")
        server.teach(flat, "den", each=1)  # a scanner's label, which has no floor
        press(page, "Survey")
        sees(page, "den, floor groundRename…Delete…3 scans")
        press(page, "Rename hall, floor ground")
        page.get_by_label("Floor", exact=True).last.fill("Upstair")
        press(page, "Next")
        confirm(page, "Put the room “hall” on floor upstair.", "Rename")
        wait_for(lambda: floors()["hall"] == "upstair")
        press(page, "Set up")
        sees(page, "Giving one the name of another merges them", "floors")
        page.get_by_role("button", name="Erase the history").dblclick()
        expect(page.get_by_role("dialog")).to_contain_text("This cannot be undone")
    assert server.survey()["people"] == ["phone"]
