"""`cwtloc backup`."""

import argparse

from cwtloc.cli.server_folder import server_folder
from cwtloc.server.storage.backups import back_up


def run(options: argparse.Namespace) -> None:
    back_up(server_folder(options), options.target)
    print(f"Copied to {options.target}, which only you can read. `cwtloc restore` puts it back.")
