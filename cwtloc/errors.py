"""The one error that is shown to users as a sentence, without a traceback."""

import math
from collections.abc import Collection


class UserError(ValueError):
    """A request or a file that cannot work. The message names the cause and the fix."""


def require_number(
    setting: str, value: object, *, above: float | None = None, least: float = -math.inf, most: float = math.inf
) -> None:
    """Refuse a setting that is not a finite number within the given bounds."""
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
    if math.isfinite(number) and least <= number <= most and (above is None or number > above):
        return
    bounds = [f"above {above:g}"] if above is not None else []
    bounds += [f"of at least {least:g}"] if least > -math.inf else []
    bounds += [f"of at most {most:g}"] if most < math.inf else []
    raise UserError(f"{setting} is {value!r}: set it to a number {' and '.join(bounds)}".rstrip() + ".")


def require_count(setting: str, value: object, least: int = 1) -> None:
    """Refuse a setting that is not a whole number of at least `least`."""
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise UserError(f"{setting} is {value!r}: set it to a whole number of at least {least}.")


def require_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{setting} is {value!r}: choose one of {', '.join(choices)}.")
