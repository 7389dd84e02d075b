"""The tutorials, run as they are written, and what the manual says of the code."""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from cwtloc.readers.options import USER_OPTIONS, ReadingKeywords
from experiments.manual.reference import public_names
from tests.broker import Broker
from tests.flat import Flat
from tests.helpers import QUICK, ROOT, code_blocks, scans_in
from tests.serving import serving, wait_for


def commands(page):
    return [line for block in code_blocks(page, "sh") for line in block.splitlines()]


def shell(line, **variables):
    if not shutil.which(program := line.split()[0]):
        pytest.skip(f"{program} is not installed")
    environment = os.environ | {"no_proxy": "*"} | variables
    return subprocess.run(line, shell=True, env=environment, check=True, capture_output=True, text=True).stdout


def test_from_the_demo_to_a_figure(cwtloc):
    demo, train, report = commands("first-figure.md")
    assert "study=demo" in shell(f"make --dry-run --directory {shlex.quote(str(ROOT))} {demo.removeprefix('make ')}")
    _, script, *overrides = shlex.split(train)
    subprocess.run([sys.executable, ROOT / script, *overrides, *QUICK], check=True)
    assert re.search(r"scalogram.* beats .*rssi_standard.* is undecided", cwtloc(*shlex.split(report)[1:]).out)
    files = re.findall(r"\{(runs/.*?)\}", code_blocks("first-figure.md", "latex")[0])
    assert [Path(file).is_file() for file in files] == [True, True]


def test_locating_a_laptop(computer, cwtloc, rooms):
    computer.install("nmcli", "iw")
    kitchen, hall = (
        [{ap: round(dbm) for ap, dbm in scan.items()} for scan in scans_in(rooms, room)] for room in ("R1", "R2")
    )
    heard, said = iter([kitchen[:24], hall[:24], kitchen[-1:], kitchen[24:]]), {}
    for _, command, *arguments in map(shlex.split, commands("your-building.md")):
        if command in ("record", "locate"):
            computer.will_hear(*next(heard))
        said[command] = cwtloc(command, *arguments).out
    assert "You are in kitchen" in said["locate"]
    assert "Room right" in said["fit"] and "Room right" in said["evaluate"]
    assert said["predict"].count("\nkitchen,") >= 18
    assert Path("survey.html").is_file() and Path("errors.html").is_file()


def test_playing_a_receiver(tmp_path):
    serve, *messages = commands("receivers.md")
    broker = Broker(tmp_path)
    options = serve.replace("0.0.0.0", "127.0.0.1").replace("BROKER:1883", f"127.0.0.1:{broker.port}").split()[2:]
    with broker.running(), serving(tmp_path / "server", *options):
        wait_for(lambda: "online" in broker.sensors()[1].values())
        for line in messages:
            shell(line.replace("BROKER", f"127.0.0.1 -p {broker.port}"))
        wait_for(lambda: broker.sensors()[0] == {"watch": "kitchen"}, 30)


def test_an_app(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    *learn, locate, download = commands("app.md")
    with serving(tmp_path / "server") as server:
        assert [json.loads(shell(line, ADDRESS=server.address))["success"] for line in learn] == [True, True]
        server.trained()
        assert json.loads(shell(locate, ADDRESS=server.address))["room"] == "hall"
        shell(download, ADDRESS=server.address)
    exec(code_blocks("app.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("ok hall ")


def test_the_example_replies_have_the_real_fields(server):
    location, event, frame = map(json.loads, code_blocks("server-api.md", "json"))
    server.teach(flat := Flat(), "kitchen", "den")
    server.trained()
    with server.socket(f"family={server.family}&device=pixel") as socket:
        server.send(flat.scan("kitchen"), device="pixel")
        real = json.loads(socket.recv(30))
    assert real.pop("event").keys() == event["event"].keys()
    assert real.keys() == frame.keys()
    assert [real[part].keys() for part in ("place", "sensors")] == [frame[part].keys() for part in ("place", "sensors")]
    real = server.get("/api/location", family=server.family, device="pixel")
    assert (real.keys(), real["last_room"].keys()) == (location.keys(), location["last_room"].keys())


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"])
def test_links_outside_the_site_lead_somewhere(page):
    """`make docs` checks the site's own."""
    tokens = MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8"))
    links = [each.attrs.get("href") or each.attrs.get("src") for token in tokens for each in token.children or ()]
    for path, _, anchor in (link.partition("#") for link in links if link and "://" not in link):
        target = ROOT / (path or page)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path


def test_the_pages_that_the_code_names_exist():
    sources = (path for folder in ("cwtloc", "conf", "experiments") for path in (ROOT / folder).rglob("*"))
    texts = (path.read_text("utf-8") for path in sources if path.suffix in (".py", ".js", ".yaml", ".html"))
    named = {page for text in texts for page in re.findall(r"docs/[\w-]+\.md", text)}
    assert named and [page for page in named if not (ROOT / page).is_file()] == []


def test_every_public_name_has_a_docstring():
    members = [each for _, node in public_names() for each in (node, *node.body * isinstance(node, ast.ClassDef))]
    definitions = [each for each in members if isinstance(each, ast.ClassDef | ast.FunctionDef)]
    assert len(definitions) > 50
    assert [each.name for each in definitions if each.name != "__init__" and not ast.get_docstring(each)] == []


def test_the_typed_keywords_are_the_reading_options():
    assert set(ReadingKeywords.__annotations__) == set(USER_OPTIONS)
