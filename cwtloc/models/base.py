"""The base of the networks that a checkpoint can build again."""

import inspect
import sys
from typing import Any, Self

from torch import nn

from cwtloc.errors import UserError


class Network(nn.Module):
    """A module that remembers its arguments, which must be plain values."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **settings: Any) -> Self:
        network = super().__new__(cls)
        network._arguments = arguments, settings
        return network

    def description(self) -> dict[str, Any]:
        """Its class and all its settings, so that a later change of a default does not alter it."""
        bound = inspect.signature(type(self).__init__).bind(self, *self._arguments[0], **self._arguments[1])
        bound.apply_defaults()
        kind = type(self)
        return {"module": kind.__module__, "class": kind.__name__, "args": bound.args[1:], "kwargs": bound.kwargs}

    @staticmethod
    def described(description: dict[str, Any]) -> "Network":
        """It imports nothing, since a checkpoint must not be able to run code."""
        kind = getattr(sys.modules.get(description["module"]), description["class"], None)
        if not (isinstance(kind, type) and issubclass(kind, Network)):
            raise UserError(
                f"The checkpoint's network is {description['class']}: import {description['module']} first."
            )
        return kind(*description["args"], **description["kwargs"])
