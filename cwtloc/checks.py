"""Checking settings against their annotations, with pydantic."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, ValidationError, validate_call

from cwtloc.errors import UserError

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]  # NumPy's range
Item = TypeVar("Item")
Some = Annotated[Sequence[Item], Field(min_length=1)]
T = TypeVar("T", bound=Callable[..., Any])


class SettingError(UserError):
    """Its message starts with the setting's name, so that a config's group can be put in front."""


def checked(target: T) -> T:
    """Make a function or a class refuse arguments that its annotations rule out, in one sentence."""
    if isinstance(target, type):
        target.__init__ = checked(target.__init__)  # type: ignore[misc]
        return target
    validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))(target)
    names = list(inspect.signature(target).parameters)

    @functools.wraps(target)
    def call(*arguments: Any, **settings: Any) -> Any:
        try:
            return validated(*arguments, **settings)
        except ValidationError as error:
            first = error.errors()[0]
            name = names[key] if isinstance(key := first["loc"][0], int) and key < len(names) else key
            if first["type"].startswith(("unexpected", "missing")):
                raise TypeError(f"{name}: {first['msg'].lower()}") from None
            raise SettingError(f"{name} is {first['input']!r}: {first['msg'].replace('Input', 'it', 1)}.") from None

    return call  # type: ignore[return-value]
