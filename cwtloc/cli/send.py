"""`cwtloc send`."""

import argparse
import itertools
import sqlite3
import time

import platformdirs

from cwtloc.cli.scanning import device_name, in_words, place_labels
from cwtloc.errors import UserError
from cwtloc.scanning.fresh import PAUSE_S, enough, fresh_scans
from cwtloc.scanning.sending import Sender
from cwtloc.scanning.systems import system_scanner
from cwtloc.text import counted, printable, tell


def run(options: argparse.Namespace) -> None:
    place, room = place_labels(options), " ".join((options.room or "").split())
    if not room and (place or options.room is not None):
        raise UserError("Labelled scans need a room: add --room NAME.")
    folder = platformdirs.user_state_path("cwtloc", appauthor=False)
    try:
        sender = Sender(options.address, folder, lambda line: tell(printable(line)))
        try:
            _send(sender, options, place | {"room": room} if room else {})
        finally:
            if held := len(sender.outbox):
                tell(f"Holding {counted(held, 'scan')} for the next `cwtloc send` to {sender.server}.")
            sender.outbox.close()
    except sqlite3.Error as error:
        raise UserError(f"Cannot hold scans in {folder} ({error}): check that disk's free space.") from error


def _send(sender: Sender, options: argparse.Namespace, place: dict[str, object]) -> None:
    who, said, count = {"family": options.family, "device": device_name(options)}, None, 0
    scans = fresh_scans(system_scanner(options.interface), tell, 0 if place else options.every, bool(place))
    tell(f"Sending to {sender.server} as {who['device']!r} of the family {who['family']!r}; Ctrl-C stops.")
    # A label must not follow its owner out of the room, so labelled sending ends by itself.
    for scan in enough(scans, options.scans) if place else itertools.islice(scans, options.scans):
        count += 1
        reply = sender.send({**who, **place, "time": round(1000 * scan.time), "wifi": scan.dbm, "ages_s": scan.ages_s})
        if reply and not place and said != (now := [reply.get(name) for name in ("status", "room", "floor")]):
            said = now
            print(time.strftime("%H:%M:%S  ") + in_words(reply), flush=True)
    while sender.is_behind:
        time.sleep(PAUSE_S)
        sender.catch_up()
    print(f"Sent {counted(count, 'scan')}.")
