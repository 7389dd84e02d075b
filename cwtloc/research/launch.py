"""Handing a command over to Hydra."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import hydra
from omegaconf import DictConfig

from cwtloc.research.config.settings import CONFIG_DIR, plain_errors


@contextmanager
def help_as_text() -> Iterator[None]:
    """Hydra gives one flag an object as its help, and from Python 3.14 argparse accepts only text."""
    add_argument = argparse.ArgumentParser.add_argument

    def add_with_text(parser: argparse.ArgumentParser, *names: str, **options: Any) -> argparse.Action:
        if not isinstance(options.get("help"), str | None):
            options["help"] = str(options["help"]).replace("%", "%%")
        return add_argument(parser, *names, **options)

    with mock.patch.object(argparse.ArgumentParser, "add_argument", add_with_text):
        yield


def launch(command: str, config_name: str, job: Callable[[DictConfig], object], arguments: list[str]) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and `plain_errors` words the message
    sys.argv = [command, *arguments]
    # Otherwise overrides on both sides of a flag, such as --config-dir DIR, are refused.
    anywhere = mock.patch.object(argparse.ArgumentParser, "parse_args", argparse.ArgumentParser.parse_intermixed_args)
    with plain_errors(), help_as_text(), anywhere:
        hydra.main(config_path=str(CONFIG_DIR), config_name=config_name, version_base="1.3")(job)()
