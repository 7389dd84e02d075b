"""`cwtloc restore`."""

import argparse

from cwtloc.cli.server_folder import server_folder
from cwtloc.server.storage.backups import restore


def run(options: argparse.Namespace) -> None:
    aside = restore(options.backup, folder := server_folder(options))
    print(f"Restored {options.backup} to {folder}. What was erased since the backup is back, so erase it again.")
    if aside:
        print(f"The data that it replaced is in {aside}. Delete that folder once all is well.")
