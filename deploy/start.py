"""Starts the server in a container, or with `health` asks whether it answers."""

import json
import os
import pwd
import sys
from http.client import HTTPConnection
from pathlib import Path

from cwtloc.cli.main import main
from cwtloc.server.storage.addresses import FILES, Addresses

FOLDER = Path(os.environ["CWTLOC_DIR"])
OPTIONS = FOLDER.with_name("options.json")  # where Home Assistant puts an add-on's
USER = os.environ.get("CWTLOC_USER", "cwtloc")


def check_health() -> None:
    connection = HTTPConnection("127.0.0.1", int(os.environ["CWTLOC_PORT"]), timeout=10)
    connection.request("GET", f"/{(FOLDER / FILES['scanner']).read_text().strip()}/ping")
    sys.exit(connection.getresponse().status != 200)


def give_up_root() -> None:
    user = pwd.getpwnam(USER)
    FOLDER.mkdir(0o700, exist_ok=True)
    FOLDER.parent.chmod(0o711)
    for path in (FOLDER, *FOLDER.rglob("*")):
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    os.environ["HOME"] = str(FOLDER)


def start() -> None:
    options = json.loads(OPTIONS.read_text()) if OPTIONS.exists() else {}
    os.environ |= {f"CWTLOC_{name.upper()}": str(value) for name, value in options.items()}
    if os.getuid() == 0:
        give_up_root()
    if options.get("show_addresses"):
        print(*Addresses(FOLDER).lines(), "Use this machine's name in them, and switch show_addresses off.", sep="\n")
    elif options:
        print("To see the page's address in this log, switch show_addresses on and restart.")
    main(["serve"])


if __name__ == "__main__":
    check_health() if sys.argv[1:] == ["health"] else start()
