"""Fixed receivers: simulated boards in a simulated flat, through a real mosquitto and FIND3's passive mode."""

import json
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cwtloc import read
from cwtloc.server.live.receivers.collecting import Collector
from cwtloc.server.live.receivers.following import Following
from cwtloc.server.live.receivers.radio_maps import SURVEY, RadioMap, Signal
from cwtloc.server.storage.receivers import Placement
from cwtloc.server.surveying.learning.receiver_maps import _covered
from cwtloc.survey.survey import Survey
from tests.broker import Broker
from tests.flat import BOARDS, QUICK_RECEIVERS, ROOMS, Flat, heard_by_boards
from tests.serving import holds, serving, wait_for

KEY = "0123456789abcdef0123456789abcdef"


def state(server, name):
    return next((each for each in server.live()["devices"] if each["name"] == name), {})


@contextmanager
def home(tmp_path, broker, *options):
    with serving(tmp_path / "server", *broker.option, "--receivers", *options, setup=QUICK_RECEIVERS) as server:
        yield server


def test_a_scan_has_each_receivers_mean_or_else_its_last_value_while_that_lasts():
    collector, online = Collector(), ["a", "b", "c"]
    for receiver, dbm, second in (("a", -50, 0), ("a", -60, 0.5), ("b", -70, 2)):
        collector.add("tag", receiver, dbm, second, 12)
    assert list(collector.scans(3, online)) == []  # c may yet report
    assert list(collector.scans(5, online)) == [("tag", {"a": -55, "b": -70})]
    assert list(collector.scans(6, online)) == []
    collector.add("tag", "c", -80, 11, 12)
    assert list(collector.scans(11, ["a", "c"])) == [("tag", {"a": -55, "c": -80})]  # b has gone offline
    collector.add("tag", "c", -82, 13, 12)
    assert list(collector.scans(13, online)) == [("tag", {"b": -70, "c": -82})]


@given(
    st.binary(min_size=16, max_size=16), st.sampled_from(["irk:{}", "IRK:{}", "{}", "my irk:{} phone"]), st.booleans()
)
def test_no_name_holds_a_key(key, form, is_named_by_it):
    following, identifier = Following(), form.format(key.hex())
    following.enrol(f"irk:{key.hex()}", identifier, identifier if is_named_by_it else "")
    following.nearby()
    following.notice(f"other {identifier}", f"other {identifier}", "hall", -50)
    assert following.name_of(identifier)
    assert key.hex() not in str(vars(following))


def test_from_the_nearest_receiver_through_a_dot_to_a_survey(tmp_path):
    broker, rng = Broker(tmp_path), np.random.default_rng(0)

    def carry(at, device="watch", gain_db=0, without=()):
        for board, dbm in heard_by_boards(at, rng).items():
            if board not in without:
                client.publish(f"espresense/devices/{device}/{board}", json.dumps({"rssi": dbm + gain_db}))
        return state(server, device)

    def answers(at, room, method, **more):
        return wait_for(
            lambda: (found := carry(at, **more)).get("method") == method and found["location"] == room and found
        )

    with broker.running(), broker.listening() as (client, _):
        for board in BOARDS:
            client.publish(f"espresense/rooms/{board}/status", "online", retain=True)
            client.publish(f"espresense/rooms/{board}/name", board.removesuffix("_board").title(), retain=True)
        for device in ("watch", "tag"):
            client.publish(f"espresense/settings/{device}-mac/config", json.dumps({"id": device}), retain=True)
        with home(tmp_path, broker) as server:
            assert answers(ROOMS["study"], "study", "nearest")["position"] is None
            server.add_plan()
            for board, at in BOARDS.items():
                assert server.post("/app/change-receiver", receiver=board, x=at.real, y=at.imag)["success"]
            dot = wait_for(lambda: answers(ROOMS["den"], "den", "positions")["position"])
            assert abs(complex(*dot) - ROOMS["den"]) < 4
            for room in ("den", "hall", "loft"):  # the hall has no receiver
                for _ in range(3):
                    carry(ROOMS[room])
                    time.sleep(0.1)
                server.post("/app/record", device="watch", room=room, scans=20)
                wait_for(lambda room=room: carry(ROOMS[room])["recording"]["outcome"] == "done")
            answers(ROOMS["hall"], "hall", "survey", device="tag", gain_db=-10)
            answers(ROOMS["kitchen"], "kitchen", "positions")  # a room that is not recorded loses nothing
            wait_for(lambda: "tag" in broker.sensors()[1].get("home/occupants/hall", ""))

            for board in ("den_board", "study_board"):  # only a room without recordings follows its board's name
                client.publish(f"espresense/rooms/{board}/name", "Snug")
            rooms = wait_for(
                lambda: (
                    len(found := [each["room"] for each in server.survey()["receivers"] if each["name"] == "snug"]) == 2
                    and found
                )
            )
            assert rooms == ["den", "snug"]
            client.publish("espresense/rooms/den_board/status", "offline", retain=True)
            wait_for(lambda: not server.live()["receivers"]["health"]["den_board"]["online"])
            answers(ROOMS["den"], "den", "survey", without=["den_board"])
            client.publish("espresense/rooms/attic/status", "online", retain=True)  # one joins, and hears it best
            wait_for(
                lambda: (
                    client.publish("espresense/devices/tag/attic", '{"rssi": -30}')
                    and state(server, "tag")["location"] == "attic"
                )
            )

            server.teach(flat := Flat(), "bath", "study")  # a phone's own scans are another radio map
            server.trained()
            assert server.room(flat.scan(ROOMS["bath"])) == "bath"
            for query, count in (("", 40), ("&receivers=true", 60)):
                (tmp_path / "survey.csv").write_bytes(server.http.get(f"/app/survey.csv?family=home{query}").content)
                assert len(read(tmp_path / "survey.csv")) == count
        with home(tmp_path, broker) as server:
            answers(ROOMS["hall"], "hall", "survey")
            edit = server.post("/app/rescale-plan", width_m=30)["edit"]
            assert max(each["x"] or 0 for each in server.survey()["receivers"]) == 2 * BOARDS["study_board"].real
            assert server.post("/app/undo", edit=edit)["success"]
            assert max(each["x"] or 0 for each in server.survey()["receivers"]) == BOARDS["study_board"].real


@pytest.mark.parametrize("offline", [None, "den_board"])
def test_recording_a_hall_takes_no_room_next_to_it(offline):
    rng, boards = np.random.default_rng(0), [board for board in BOARDS if board != offline]

    def heard(at):
        return {board: dbm for board, dbm in heard_by_boards(at, rng).items() if board in boards}

    def method(at):
        (signal := Signal()).take(heard(at), 0)
        signal.best_map([RadioMap(SURVEY, "", None, covers, {}, None, [])])
        return signal.method

    rooms = ["hall", "kitchen"] * 60
    scans = pd.DataFrame(heard(ROOMS[room] + complex(*rng.uniform(-2, 2, 2))) for room in rooms)
    survey = Survey(scans.to_numpy(np.float32), boards, pd.DataFrame({"room": rooms}), "simulated")
    covers = _covered(survey, {board: Placement(board, board.removesuffix("_board")) for board in boards})
    assert np.mean([method(ROOMS["hall"]) == SURVEY for _ in range(50)]) > 0.8
    assert [board for board in boards if method(BOARDS[board] + 1.5j) == SURVEY] == ["kitchen_board"]


def test_outages_send_nobody_away_and_bring_no_forgotten_board_back(tmp_path):
    broker = Broker(tmp_path)

    def report(client):
        client.publish("espresense/settings/watch/config", "{}", retain=True)
        client.publish("espresense/rooms/shed/name", "Shed", retain=True)
        client.publish("espresense/rooms/shed/status", "offline", retain=True)
        client.publish("espresense/devices/watch/hall", '{"rssi": -60}')
        return state(server, "watch").get("location") == "hall"

    with home(tmp_path, broker, "--away-after", 4) as server:
        with broker.running(), broker.listening() as (client, _):
            wait_for(lambda: report(client))
        wait_for(lambda: time.time() > state(server, "watch")["last_seen"] + 6)
        with broker.running(), broker.listening() as (client, messages):
            wait_for(lambda: report(client) and broker.sensors()[0] == {"watch": "hall"})
            assert [each.payload for each in messages if each.topic == "home/event/watch"] == []
            wait_for(lambda: broker.sensors()[0] == {"watch": "away"})
        assert [each["id"] for each in server.survey()["receivers"]] == ["hall"]


def test_only_enrolled_and_picked_devices_leave_a_trace_and_no_key_does(tmp_path, capfd):
    broker, other_key = Broker(tmp_path), KEY[::-1]

    def report():
        for device in (f"irk:{KEY}", f"irk:{other_key}", "apple:1005:9-26", "node:hall"):
            client.publish(f"espresense/devices/{device}/hall", json.dumps({"id": device, "rssi": -60, "irk": KEY}))
        client.publish("espresense/devices/apple:1005:9-26/hall/battery", "90")
        client.publish(
            "home/shed/BTtoMQTT/AABBCCDDEEFF", json.dumps({"id": "AA:BB:CC:DD:EE:FF", "rssi": -50, "name": "Tile"})
        )
        for junk in ("", "[]", "{", '{"rssi": "loud"}', b"\xff"):
            client.publish(f"espresense/devices/irk:{KEY}/hall", junk)
        return [each["name"] for each in server.live()["devices"]]

    with broker.running(), broker.listening() as (client, messages):
        client.publish(
            f"espresense/settings/irk:{KEY}/config", json.dumps({"id": f"irk:{KEY}", "name": "Ann"}), retain=True
        )
        client.publish("espresense/settings/iBeacon:1/config", json.dumps({"id": "node:hall"}), retain=True)
        with home(tmp_path, broker, "--discovery-prefix", "ha") as server:
            assert wait_for(report) == ["ann"]
            assert server.get("/app/nearby", family="home") == []
            nearby = wait_for(
                lambda: report() and len(found := server.get("/app/nearby", family="home")) == 3 and found
            )
            assert nearby[0]["label"] == "tile aa:bb:cc:dd:ee:ff"
            assert "Another device" in server.post("/app/follow", digest=nearby[0]["digest"], device="Ann")["message"]
            for each, name in ((nearby[0], "Keys"), (next(each for each in nearby if "phone" in each["label"]), "Bob")):
                server.post("/app/follow", digest=each["digest"], device=name)
            wait_for(lambda: report() == ["ann", "bob", "keys"])
            assert state(server, "keys")["location"] == "shed"
            shown = json.dumps([server.live(), server.survey(), server.get("/api/v1/locations/home")])
        with home(tmp_path, broker, "--discovery-prefix", "ha") as server:
            assert server.live()["receivers"]["picked"] == ["bob", "keys"]
            client.publish(f"espresense/settings/irk:{KEY}/config", "", retain=True)
            wait_for(lambda: not server.live()["receivers"]["enrolled"])
            for name in ("ann", "keys"):
                server.post("/app/erase", device=name)
            seen = state(server, "bob")["last_seen"]
            wait_for(lambda: report() == ["bob"] and state(server, "bob")["last_seen"] > seen + 0.5)
    own = [each for each in messages if not each.topic.startswith(("espresense/", "home/shed/"))]
    assert any(each.topic.startswith("ha/device_tracker/") for each in own)
    published = shown + str(capfd.readouterr()) + str([(each.topic, each.payload) for each in own])
    for secret in (KEY, other_key, "apple:1005", "aa:bb:cc:dd"):
        assert (secret in published, holds(tmp_path / "server", secret)) == (False, False), secret
    assert "Traceback" not in published


def test_find3s_passive_mode_follows_and_records_the_device_that_it_is_told(tmp_path):
    tag, rng = "60:57:18:3D:B8:14", np.random.default_rng(0)

    def carry(room):
        for board, dbm in heard_by_boards(ROOMS[room], rng).items():
            heard = {"wifi": {tag: dbm, "aa:aa:aa:aa:aa:aa": -50}}
            assert server.at("scanner").send({}, "/passive", device=board, s=heard)["success"]
        return state(server, f"wifi-{tag.lower()}")

    with serving(tmp_path, setup=QUICK_RECEIVERS) as server:
        assert carry("den") == {}
        assert server.at("scanner").post("/api/v1/settings/passive", device=f"wifi-{tag}")["success"] is False
        assert server.post("/api/v1/settings/passive", device=f"wifi-{tag}", window=90)["success"]
        assert wait_for(lambda: carry("den"))["location"] == "den_board"
        server.post("/api/v1/settings/passive", device=f"wifi-{tag}", location="Snug")
        wait_for(lambda: carry("den")["recording"]["stored"] >= 3)
        server.post("/api/v1/settings/passive", device=f"wifi-{tag}", location="")
        assert ({scan["l"] for scan in server.scans()}, carry("den")["recording"]["outcome"]) == ({"snug"}, "done")
        assert not holds(tmp_path, "aa:aa:aa")


@pytest.mark.parametrize(
    ("options", "words"), [(["--receivers"], "--mqtt"), (["--discovery-prefix", "a/#"], "plain topic")]
)
def test_options_that_cannot_work_are_refused(tmp_path, refused, options, words):
    assert words in refused("serve", "--dir", tmp_path, "--port", "0", *options)
