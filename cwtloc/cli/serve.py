"""`cwtloc serve`."""

import argparse
import gc
import ipaddress
import os
import socket
import sqlite3

import filelock
import platformdirs
import psutil
import uvicorn

from cwtloc.errors import UserError, require_number
from cwtloc.server.app import create_app
from cwtloc.server.database import Database
from cwtloc.server.hub import Hub
from cwtloc.server.importing import import_dump, import_model
from cwtloc.server.secret import load_secret
from cwtloc.server.settings import Refusal, Settings
from cwtloc.server.store import clean_name

MAX_SOCKET_MESSAGE_BYTES = 4096  # subscribers have nothing to say


def run(options: argparse.Namespace) -> None:
    folder = (options.dir or platformdirs.user_data_path("cwtloc")).absolute()
    settings = Settings(
        folder, options.history_days, options.away_after, options.open_data, options.bluetooth, options.mqtt
    )
    if options.model and not options.family:
        raise UserError("--model needs to know whose it is: add --family NAME, as your scanners send it.")
    os.umask(0o077)  # people's whereabouts are for the owner's eyes only
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / "lock", blocking=False):
            _serve(settings, options)
    except filelock.Timeout as error:
        raise UserError(f"Another server is using {folder}: stop it, or give another --dir.") from error
    except Refusal as error:
        raise UserError(str(error)) from error
    except sqlite3.Error as error:
        raise UserError(f"The database in {folder} failed ({error}): free some space, or restore a backup.") from error


def _serve(settings: Settings, options: argparse.Namespace) -> None:
    listener = _listen(options.host, options.port)
    database = Database(settings.folder / "cwtloc.sqlite")
    family = clean_name(options.family, "family") if options.family else None
    for path in options.imports:
        print(import_dump(database, family, path))
    if options.model and family:
        print(import_model(database, settings.folder, family, options.model))
    secret = load_secret(settings.folder, options.new_secret)
    app = create_app(Hub(settings, database), secret)
    print(_welcome(listener, secret, settings), flush=True)
    # Warnings only: uvicorn's ordinary lines hold each request's path, and so the secret.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=3,
    )
    gc.freeze()  # a full collection would otherwise walk every imported object while scans wait
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    require_number("--port", port, least=0, most=65_535)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}, port {port} ({error.strerror}): try another --host or --port."
        ) from error


def _welcome(listener: socket.socket, secret: str, settings: Settings) -> str:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if address.is_unspecified:
        host = _network_address()
    lines = [
        "Type this address into a scanner, and open it in a browser. Keep it private: it is the password.",
        f"\n    http://{f'[{host}]' if ':' in host else host}:{port}/{secret}\n",
        f"Scans and models are kept in {settings.folder}.",
    ]
    if address.is_loopback:
        lines.append("Only this computer can reach it. For phones on your network, add --host 0.0.0.0.")
    if settings.open_data:
        lines.append("POST /data is open without the secret: anyone on the network can add scans.")
    return "\n".join(lines)


def _network_address() -> str:
    """This computer's address on its network, or failing that its name."""
    for addresses in psutil.net_if_addrs().values():
        for entry in addresses:
            if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254.")):
                return entry.address
    return socket.gethostname()
