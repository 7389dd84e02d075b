"""`cwtloc serve`."""

import argparse
import gc
import logging
import os
import re
import socket
import sqlite3
import sys
from pathlib import Path

import uvicorn

from cwtloc.cli.server_folder import server_folder
from cwtloc.errors import UserError
from cwtloc.server.inputs.importing import import_dump, import_model
from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal, Settings
from cwtloc.server.storage.addresses import Addresses, renew
from cwtloc.server.storage.folder import Storage, locked
from cwtloc.server.web import listening
from cwtloc.server.web.app import create_app
from cwtloc.server.web.connections import PATIENCE_S
from cwtloc.text import tell

MAX_SOCKET_MESSAGE_BYTES = 4096  # subscribers have nothing to say
YOUNG_OBJECTS = 20_000  # between collections; at the default of 700 each group of scans has several


def run(options: argparse.Namespace) -> None:
    folder = server_folder(options)
    if options.receivers and not options.mqtt:
        raise UserError("--receivers listens on a broker: add --mqtt URL. FIND3's passive mode needs neither.")
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", options.discovery_prefix):
        raise UserError("--discovery-prefix must be a plain topic, such as homeassistant.")
    if options.model and not options.family:
        raise UserError("--model needs to know whose it is: add --family NAME, as your scanners send it.")
    os.umask(0o077)  # people's whereabouts are for the owner's eyes only
    logging.basicConfig(format="%(message)s")
    try:
        with locked(folder, "stop it, or give another --dir"):
            _serve(folder, options)
    except Refusal as error:
        raise UserError(str(error)) from error
    except sqlite3.Error as error:
        raise UserError(f"The database in {folder} failed ({error}): free some space, or restore a backup.") from error


def _serve(folder: Path, options: argparse.Namespace) -> None:
    family = clean_name(options.family, "family") if options.family else None
    settings = Settings(
        folder,
        options.history_days,
        options.away_after,
        options.open_data,
        options.bluetooth,
        options.mqtt,
        options.discovery_prefix,
        (family or "home") if options.receivers else None,
    )
    listener, storage = listening.listen(options.host, options.port), Storage(settings.folder)
    tell(*storage.notes)
    for path in options.imports:
        print(import_dump(storage, family, path))
    if options.model and family:
        print(import_model(storage, family, options.model))
    if options.new_secret:
        renew(settings.folder, "owner")
    addresses = Addresses(settings.folder)
    addresses.origin = listening.origin(listener)
    live = Live(settings, storage)
    if settings.receivers_family:
        live.family(settings.receivers_family, create=True)
    app = create_app(live, addresses, listener.getsockname()[1])
    # Warnings only: uvicorn's ordinary lines hold each request's path, and so the secret.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_keep_alive=PATIENCE_S,
        timeout_graceful_shutdown=3,
    )
    print(_welcome(listener, addresses, settings), flush=True)
    gc.freeze()  # a full collection would otherwise walk every imported object while scans wait
    gc.set_threshold(YOUNG_OBJECTS)
    uvicorn.Server(config).run([listener])


def _welcome(listener: socket.socket, addresses: Addresses, settings: Settings) -> str:
    if sys.stdout.isatty():
        lines = ["Open the owner's address in a browser. Each address is a password, so keep it private.\n"]
        lines += [*(f"    {line}" for line in addresses.lines()), ""]
    else:  # a service's log would keep them
        lines = [f"Serving on {addresses.origin}. `cwtloc address`, with the same --dir, prints the addresses."]
    lines.append(f"Scans and models are kept in {settings.folder}.")
    if listening.is_local_only(listener):
        lines.append("Only this computer can reach it. For phones on your network, add --host 0.0.0.0.")
    if settings.open_data:
        lines.append("POST /data is open without a secret: anyone on the network can add scans.")
    return "\n".join(lines)
