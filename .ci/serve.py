"""`serve.py CWTLOC MODEL`: start a server on loopback, have it locate a scan of later.csv, and stop it."""

import csv
import json
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

PATIENCE_S = 120
cwtloc, model = sys.argv[1:]
client = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(url: str, body: object = None) -> str:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with client.open(request, timeout=PATIENCE_S) as reply:
        return reply.read().decode()


row = next(csv.DictReader(Path("later.csv").read_text().splitlines()))
scan = {"f": "trial", "d": "phone", "s": {"wifi": {name: int(level) for name, level in row.items() if ":" in name}}}
with tempfile.TemporaryDirectory() as folder:
    command = [cwtloc, "serve", "--dir", folder, "--port", "0", "--model", model, "--family", "trial"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        deadline = threading.Timer(PATIENCE_S, server.kill)
        deadline.start()
        try:
            address = next(word for line in server.stdout for word in line.split() if "http://127.0.0.1:" in word)
            assert ask(f"{address}/ping") == "pong"
            ask(f"{address}/data", scan)
            answer = json.loads(ask(f"{address}/api/v1/location/trial/phone"))
            assert answer["analysis"]["guesses"], answer
        finally:
            server.terminate()
            server.wait()
            deadline.cancel()
