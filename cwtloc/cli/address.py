"""`cwtloc address`."""

import argparse

from cwtloc.cli.server_folder import server_folder
from cwtloc.errors import UserError
from cwtloc.server.storage.addresses import Addresses, renew
from cwtloc.server.storage.rows import SURVEY


def run(options: argparse.Namespace) -> None:
    if not ((folder := server_folder(options)) / SURVEY).exists():
        raise UserError(f"No server has run in {folder}: start `cwtloc serve`, or give the --dir that it uses.")
    if options.new:
        renew(folder, options.new)
    print(*Addresses(folder).lines(), sep="\n")
