"""Which model answers, in a simulated flat."""

import json
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cwtloc import Locator, fit, read
from cwtloc.server.storage import models
from cwtloc.server.storage.folder import Storage
from cwtloc.server.surveying.learning.idle import IdleCheck
from tests.flat import ROOMS, Flat, address
from tests.helpers import MODEL, scans_in
from tests.serving import WITH_MODEL, serving, wait_for

pytestmark = pytest.mark.xdist_group("models")
LEARNER = "cwtloc.server.surveying.learning.learner"


def held(survey):
    return [
        (each["room"], each["sounds_like"]["room"], each["scans"]) for each in survey["recordings"] if each["is_held"]
    ]


def offered(survey):
    return next((model for model in survey["models"] if model["own"] and not model["serving"]), None)


def model_file(server):
    return server.http.get("/app/model.onnx", params={"family": server.family}).content


def serving_model(server):
    return next((model for model in server.survey()["models"] if model["serving"]), {})


def share_right(server, flat, rooms=ROOMS):
    return np.mean([server.room(flat.scan(room)) == room for room in rooms for _ in range(10)])


def test_find3s_sample_trains_unprompted_and_is_located(shared, find3):
    scanner = shared.at("scanner")
    for line in (find3 / "learn.jsons").read_text().splitlines():
        assert shared.http.post(f"{scanner.address}/data", content=line).json()["success"]
    shared.trained()
    lines, labels = ((find3 / name).read_text().splitlines() for name in ("track.jsons", "track-labels.txt"))
    answers = [
        shared.http.post("/classify", content=line).json()["analysis"]["guesses"][0]["location"] for line in lines
    ]
    assert np.mean(np.array(answers) == labels) >= 0.9


def test_a_real_kitchen_sent_under_another_name_is_held_whole(tmp_path, find3):
    scans = list(map(json.loads, (find3 / "learn.jsons").read_text().splitlines()))
    late = [scan for scan in scans if scan["l"] == "kitchen"][-40:]
    (dump := tmp_path / "dump.jsons").write_text("\n".join(json.dumps(scan) for scan in scans if scan not in late))
    with serving(tmp_path / "server", "--import", dump, "--family", "home") as server:
        assert server.trained()["recording_count"] <= 12
        before = model_file(server)
        for count, scan in enumerate(late, 1):
            server.at("scanner").send(scan["s"]["wifi"], l="pantry")
            if count in (5, 10, 20, 40):
                assert (held(server.trained()), model_file(server) == before) == ([("pantry", "kitchen", count)], True)


def test_a_scanners_new_rooms_answer_and_its_wrong_labels_are_held(server):
    flat, scanner = Flat(), server.at("scanner")
    for room in ("den", "study", "hall", "bath"):
        scanner.teach(flat, room)
        assert not held(server.trained())
    assert server.get(f"/api/v1/location_basic/{server.family}/phone")["data"]["loc"] == "bath"
    for number in range(5):  # little by little
        scanner.teach(flat, "den", each=5, label="study", device=f"guest {number}")
    assert held(server.trained()) == [("study", "den", 5)] * 5
    assert "waits for your say" in server.get(f"/api/v1/calibrate/{server.family}")["message"]
    scanner.teach(flat, "loft", "den")  # they hold up no good recording
    survey = server.trained()
    assert (len(held(survey)), share_right(server, flat, ["loft", "den"]) >= 0.85) == (5, True)

    kept, moved, *others = (each["id"] for each in survey["recordings"] if each["is_held"])
    server.post("/app/keep-recording", recording=kept)
    server.post("/app/keep-recording", recording=moved, room="den")
    for recording in others:
        server.post("/app/delete-recording", recording=recording)
    rooms = {room["room"]: room["scans"] for room in server.trained()["rooms"]}
    assert (rooms["den"], rooms["study"], serving_model(server)["summary"].split(", ")[1]) == (45, 25, "130 scans")


def test_a_scanner_that_is_carried_into_another_room_has_its_whole_recording_held(server):
    flat = Flat()
    server.teach(flat, "den", "study")
    server.at("scanner").teach(flat, "kitchen", each=60)
    assert not held(server.trained())
    server.at("scanner").teach(flat, "den", each=25, label="kitchen")
    assert held(server.trained()) == [("kitchen", "den", 85)]
    assert "kitchen" not in server.http.get("/app/survey.csv", params={"family": server.family}).text


def test_a_first_recording_with_two_rooms_in_it_holds_up_no_third(server):
    flat, scanner = Flat(), server.at("scanner")
    scanner.teach(flat, "den", "kitchen", label="den")
    scanner.teach(flat, "hall", "study")
    scanner.teach(flat, "study", label="den")
    assert held(server.trained()) == [("den", "study", 20)]


def test_a_rename_moves_nobody(server):
    flat = Flat()
    server.teach(flat, "den", "kitchen")
    server.trained()
    with server.socket(f"family={server.family}&device=all") as frames:
        server.post("/app/rename-room", room="kitchen", name="galley")
        server.post("/app/rename-floor", new_floor="1")
        server.trained()
        server.send(flat.scan(ROOMS["kitchen"]))
        frame = json.loads(frames.recv(10))
    assert (frame["location"], frame.get("event")) == ("galley", None)
    assert server.get("/api/location", family=server.family, device="phone")["last_room"]["room"] == "galley"


def test_going_back_to_a_model_is_going_back_to_its_survey(server):
    flat = Flat()
    server.teach(flat, "den", "study")
    server.trained()
    good, content, scans = serving_model(server), model_file(server), server.scans()
    server.teach(flat, "den", each=50, label="study")
    server.post("/app/rename-room", room="den", name="snug")
    server.trained()
    later = server.scans()
    assert (
        "deletes 50 scans, and changes the labels of 20 scans"
        in server.post("/app/use-model?ask=true", model=good["id"])["message"]
    )
    edit = server.post("/app/use-model", model=good["id"])["edit"]
    assert server.get(f"/api/v1/calibrate/{server.family}")["success"]
    assert (server.scans(), model_file(server) == content, serving_model(server)["id"]) == (scans, True, good["id"])
    assert (server.post("/app/undo", edit=edit)["success"], server.scans()) == (True, later)


def test_the_model_and_its_estimate_are_those_that_fit_gives(server, tmp_path):
    flat = Flat()
    for room in [*ROOMS, "den"]:
        for _ in range(20):
            wifi = flat.scan(room)
            server.post("/api/learn", device="phone", room=room, wifi=wifi, ages_s=dict.fromkeys(wifi, 1.5))
    server.trained()
    (tmp_path / "survey.csv").write_bytes(server.http.get("/app/survey.csv", params={"family": server.family}).content)
    (tmp_path / "served.onnx").write_bytes(model_file(server))
    served, fitted = Locator.load(tmp_path / "served.onnx"), fit(tmp_path / "survey.csv")
    assert set(read(tmp_path / "survey.csv").heard.ages_s) == {1.5}
    assert (served.metadata.estimate, len(fitted.metadata.estimate.room_recall)) == (fitted.metadata.estimate, 6)
    assert serving_model(server)["summary"].endswith(f"{fitted.metadata.estimate.metrics['room_accuracy']:.0%} right")
    scans = [flat.scan(room) for room in ROOMS]
    assert served.locate_each(scans) == fitted.locate_each(scans)


def test_edits_take_effect_and_an_emptied_survey_stops_answering(server):
    flat = Flat()
    server.teach(flat, "den", "study")
    server.post("/app/rename-room", room="den", name="Snug")
    server.post("/app/exclude", access_point=address(3))
    assert address(3) not in server.trained()["access_points"]
    assert server.room(flat.scan("den")) == "snug"
    edit = server.post("/app/delete-room", room="snug")["edit"]
    server.trained()
    assert (server.room(flat.scan("den")), server.live()["has_model"]) == (None, False)
    server.post("/app/undo", edit=edit)
    server.trained()
    assert server.room(flat.scan("den")) == "snug"


def test_a_throttled_scanners_old_scan_does_not_teach_the_next_room(server):
    flat = Flat()
    server.teach(flat, "den", each=3)
    last = flat.scan("den")
    for label in ["den"] + ["kitchen"] * 30:
        server.send(last, l=label)
    server.teach(flat, "kitchen", each=3)
    server.trained()
    assert (server.room(last), serving_model(server)["summary"].split(", ")[1]) == ("den", "7 scans")


def test_an_imported_model_is_not_replaced_by_one_that_knows_less(tmp_path, rooms):
    scan = scans_in(rooms, "R3")[0]
    with serving(tmp_path, *WITH_MODEL) as server:
        for room in ("R1", "R5"):
            for each in scans_in(rooms, room)[:15] * 10:
                server.send(each, l=room)
        assert not server.get("/api/v1/calibrate/home")["success"]
        own, imported = offered(server.trained()), serving_model(server)
        assert "lacks 3 rooms: R2, R3, R4; it gives no coordinates" in own["shortfalls"]
        assert server.room(scan) == "R3"
        server.post("/app/use-model", model=own["id"])
        assert server.room(scans_in(rooms, "R1")[20]) == "R1"  # in the imported model's spelling
    with serving(tmp_path, *WITH_MODEL) as server:  # the same --model again undoes nothing
        assert serving_model(server)["id"] == own["id"]
        server.post("/app/use-model", model=imported["id"])
        server.post("/app/rename-room", room="r1", name="study")  # nor does an edit
        server.trained()
        assert server.room(scan) == "R3"
        assert server.http.get("/app/model.onnx?family=home").content == MODEL.read_bytes()


def test_later_models_keep_an_imported_models_degrees_and_spellings(tmp_path):
    flat, rows, origin = Flat(), [], np.array([10.0, 50.0])
    spots = [(room, centre + step) for room, centre in ROOMS.items() for step in (-1, 1, 1j, -1j)]
    for room, at in spots * 2:
        longitude, latitude = origin + np.array([at.real / 71_700, at.imag / 111_230])
        wifi = {f"WAP{name[-5:]}": dbm for name, dbm in flat.scan(at).items()}
        rows.append({"room": room.title(), "longitude": longitude, "latitude": latitude, **wifi})
    fit(pd.DataFrame(rows), tmp_path / "imported.onnx", quick=True)

    def scan(at):
        return {f"WAP{name[-5:]}": dbm for name, dbm in flat.scan(at).items()}

    with serving(tmp_path / "server", "--model", tmp_path / "imported.onnx", "--family", "home") as server:
        assert server.room(scan("kitchen")) == "Kitchen"
        for room, at in spots * 6:  # metres from the site's centre, as a tap gives them
            server.post("/api/learn", device="d", wifi=scan(at), room=room, x=at.real - 7.5, y=at.imag - 5)
        assert (offered(server.trained()), serving_model(server)["imported"]) == (None, False)
        answer = server.post("/api/locate", device="new", wifi=scan(ROOMS["kitchen"]))
        assert (answer["room"], answer["x"]) == ("Kitchen", pytest.approx(10 + 12.5 / 71_700, abs=2 / 71_700))
        assert server.live()["devices"][-1]["position"] == pytest.approx([5, 2.5], abs=2)
        (past,) = server.get("/api/history", family="home", device="new")["answers"]
        assert (past["room"], past["longitude"], past["x"]) == (
            "Kitchen",
            past["x"],
            pytest.approx(answer["x"], abs=1e-6),
        )


def test_a_damaged_model_is_named_and_mended(tmp_path, rooms, capfd):
    flat = Flat()
    with serving(tmp_path, *WITH_MODEL) as server:
        own = replace(server, family="own")
        own.teach(flat, "den", "study")
        own.trained()
        own.at("scanner").teach(flat, "den", each=100, label="study")
        own.trained()
    for path in (tmp_path / "models").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    with serving(tmp_path) as server:
        assert "a model of the family 'home', is damaged" in capfd.readouterr().err
        assert "damaged" in server.live()["problems"][0]
        wait_for(lambda: replace(server, family="own").room(flat.scan("den")))
        assert share_right(replace(server, family="own"), flat, ["den"]) >= 0.7
        server.at("scanner").teach(flat, "den", "study", each=3)
        assert (bool(offered(server.trained())), server.live()["has_model"]) == (True, False)
    with serving(tmp_path, *WITH_MODEL) as server:
        assert (server.room(scans_in(rooms, "R5")[0]), server.live()["problems"]) == ("R5", [])


def test_a_killed_training_keeps_the_old_model_and_is_tried_again(tmp_path):
    flat = Flat()
    with serving(tmp_path, setup=f"{LEARNER}.RETRY_S = 2") as server:
        server.teach(flat, "den", "study")
        server.trained()
        (trainer,) = server.trainers()
        trainer.suspend()
        server.teach(flat, "loft")
        wait_for(lambda: server.live()["training"])
        trainer.kill()
        assert "killed" in wait_for(lambda: server.live()["problems"])[0]
        answers = set()
        wait_for(lambda: answers.add(server.room(flat.scan(ROOMS["study"]))) or not server.live()["problems"])
        assert answers == {"study"}
        assert server.room(flat.scan(ROOMS["loft"])) == "loft"


def test_a_training_that_is_killed_as_it_starts_is_named(tmp_path):
    with serving(tmp_path) as server:
        (trainer,) = wait_for(server.trainers)
        trainer.suspend()
        server.teach(Flat(), "den", "study", each=3)
        wait_for(lambda: server.live()["training"])
        trainer.kill()
        assert "killed" in wait_for(lambda: server.live()["problems"])[0]


def test_everyday_scans_mend_a_moved_router_and_the_survey_stays_as_recorded(tmp_path):
    flat, day_ago = Flat(), round(1000 * time.time()) - 86_400_000
    with serving(tmp_path, setup=f"{LEARNER}.UPKEEP_QUIET_S = {LEARNER}.LOWEST = 3") as server:
        for number, room in enumerate(np.repeat(list(ROOMS), 40)):
            server.send(flat.scan(room), l=room, t=day_ago + 1000 * number)
        excluded = server.post("/app/exclude", access_point=address(6))["edit"]
        server.trained()
        recorded, flat.routers[0] = server.scans(), 14 + 9j
        before = share_right(server, flat)
        for room in list(ROOMS) * 40:
            server.at("scanner").send(flat.scan(room), device="zelda")
        changes = wait_for(lambda: server.survey()["kept_up"])
        kept_up = server.trained()["edits"][0]["id"]
        assert f"Moved: {address(0)}, {address(0, 1)}, which was strongest in den" in " ".join(changes)
        assert before < 0.8 < 0.9 <= share_right(server, flat)
        assert server.scans() == recorded
        server.post("/app/undo", edit=excluded)  # what upkeep learnt outlasts the next model
        assert address(6) in server.trained()["access_points"]
        assert share_right(server, flat) >= 0.9
        server.post("/app/undo", edit=kept_up)
        assert server.trained()["kept_up"] == []


def test_pruning_keeps_the_imported_the_newest_and_those_that_lasted(tmp_path):
    storage, made = Storage(tmp_path), [0, 1, 1000, *range(2000, 2060)]
    for number, time_s in enumerate(made):
        model = models.ModelRow(0, "home", f"{number}.onnx", time_s, imported=not number)
        storage.survey.write_now(models.save, model)
    unused = storage.survey.write_now(models.prune, "home")
    kept = [model.made for model in storage.survey.read_now(models.of_family, "home").values()]
    storage.close()
    assert (len(kept), len(unused), kept[:5], kept[-3:]) == (30, 33, made[:-6:-1], [1000, 1, 0])


def test_background_training_waits_until_the_server_is_idle_but_not_for_ever():
    seconds = {"passed": 0, "used": 0}
    check, turns = IdleCheck(lambda: seconds["passed"], lambda: seconds["used"]), []
    for cores in [0.1] * 2 + [1.3] * 1300 + [0.1]:
        seconds["passed"] += 1
        seconds["used"] += cores
        if check.allows_training():
            turns.append(seconds["passed"])
    assert turns == [1, 2, 602, 1202, 1303]
