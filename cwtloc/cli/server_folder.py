"""What the server's commands share."""

import argparse
from pathlib import Path

import platformdirs


def server_folder(options: argparse.Namespace) -> Path:
    return (options.dir or platformdirs.user_data_path("cwtloc")).absolute()
