"""Home Assistant's view, through a real mosquitto."""

import json
import signal
import time

from tests.broker import Broker
from tests.helpers import scans_in
from tests.serving import WITH_MODEL, serving, wait_for


def test_devices_are_discovered_retained_away_and_erased(tmp_path, rooms):
    broker, scan, odd = Broker(tmp_path), scans_in(rooms, "R1")[0], "a/#\uffff"
    with serving(tmp_path / "server", *WITH_MODEL, *broker.option) as server:
        for device in (odd, "ann", "bob"):
            assert server.send(scan, device=device)["success"]  # the broker is still down
        server.send(scan, device="cat")
        assert "broker is out of reach" in server.post("/app/erase", device="cat")["message"]
        with broker.running():
            wait_for(lambda: broker.sensors()[0] == {odd: "R1", "ann": "R1", "bob": "R1"})
            assert "home/location/a%2F%23%EF%BF%BF" in broker.sensors()[1]
            with broker.listening() as (client, messages):
                client.publish("homeassistant/status", "online")
                wait_for(lambda: any(each.topic.endswith("/config") and not each.retain for each in messages))
            assert "broker" not in server.post("/app/erase", device="ann")["message"]
            assert "ann" not in str(broker.sensors())
            server.process.kill()
            wait_for(lambda: set(broker.sensors()[0].values()) == {"unavailable"})
            with serving(tmp_path / "server") as without_broker:
                without_broker.post("/app/erase", device="bob")
            with serving(tmp_path / "server", "--away-after", "3", *broker.option) as again:
                again.send(scan, device=odd)
                wait_for(lambda: broker.sensors()[0] == {odd: "away"})
                assert "bob" not in str(broker.sensors())
            assert broker.sensors()[0] == {odd: "unavailable"}


def test_home_assistant_hears_only_of_changes_and_of_no_backlog(tmp_path, rooms):
    broker, now_ms = Broker(tmp_path), round(1000 * time.time())

    def sent(kind):
        return [json.loads(each.payload) for each in messages if each.topic == f"home/{kind}/phone"]

    with broker.running(), serving(tmp_path / "server", *WITH_MODEL, *broker.option) as server:  # noqa: SIM117
        with broker.listening() as (_, messages):
            wait_for(lambda: messages)
            for number, scan in enumerate(scans_in(rooms, "R3")[:10]):
                server.send(scan, t=now_ms - 600_000 + 5000 * number)
            parked = scans_in(rooms, "R1")[0]
            for number in range(30):
                server.send({name: dbm + number % 2 for name, dbm in parked.items()})
            wait_for(lambda: sent("room"))
            assert [each["location"] for each in sent("room")] == ["R1"]
            for scan in scans_in(rooms, "R5")[:12]:
                server.send(scan)
            wait_for(lambda: sent("room")[-1]["location"] == "R5" and len(sent("event")) > 1)
    assert [(each["left"], each["entered"]) for each in sent("event")][-1] == ("R1", "R5")
    assert "R3" not in {each["location"] for each in sent("location")}


def test_after_a_stall_old_answers_are_not_replayed(tmp_path, rooms):
    broker, scan = Broker(tmp_path), scans_in(rooms, "R1")[0]

    def times():
        return [json.loads(each.payload)["time"] for each in messages if each.topic == "home/location/phone"]

    with broker.running() as process, serving(tmp_path / "server", *WITH_MODEL, *broker.option) as server:  # noqa: SIM117
        with broker.listening() as (_, messages):
            server.send(scan, t=1)
            wait_for(times)
            process.send_signal(signal.SIGSTOP)
            for stamp in range(2, 201):
                server.send(scan, t=stamp)
            process.send_signal(signal.SIGCONT)
            wait_for(lambda: times()[-1] == 200)
    assert len(set(times())) <= 3
