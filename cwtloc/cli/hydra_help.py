"""Lets Hydra 1.3 build its parser on Python 3.14."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock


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
